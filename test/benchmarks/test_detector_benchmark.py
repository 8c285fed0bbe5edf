import math

import pytest
from support.data import real
from support.detector import shipped

from tracking_nodes.benchmarks.detection.benchmark import OVERALL, HeadComparison
from tracking_nodes.benchmarks.detection.board_photos import BoardPhotos
from tracking_nodes.benchmarks.detection.metrics import Precision
from tracking_nodes.benchmarks.detection.photos import board_overlaps, false_alarms
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight


def at(x, score=1.0, label="a"):
    return Detection(Box(x, 0, 12, 12), score, label)


def test_average_precision_counts_misses_doubles_and_wrong_labels():
    precision = Precision()
    assert math.isnan(precision.mean)
    precision.add([at(0, 0.9), at(1, 0.8)], [at(0)])
    precision.add([at(4, 0.7)], [at(0)])
    precision.add([at(5, 0.6)], [at(0)])
    assert precision.mean == pytest.approx((1 + 2 / 3) / 3)
    precision.add([at(0, 0.5)], [at(0, label="b")])
    assert precision.mean == pytest.approx((1 + 2 / 3) / 3 / 2)


def test_the_shipped_model_follows_both_targets_on_the_locators_depth():
    comparison = HeadComparison(shipped())
    for label in ("sign", "pad"):
        comparison.run(TargetFlight(FlightTrial(label, 11, 1.5, Rig(rate=4))), lambda share: None)
    plain, assisted = comparison.tallies[OVERALL]
    assert min(plain.precision.mean, assisted.precision.mean) >= 0.98
    assert (plain.assisted, assisted.frames) == (0, 12)
    assert assisted.assisted >= 8


def test_the_shipped_model_sees_neither_target_in_real_scenes():
    frames, (fired,) = false_alarms([shipped()], open_source(real("visual/redkitchen")))
    assert fired < 0.01 * frames
    assert board_overlaps(shipped(), BoardPhotos(real("planar/chessboard"))) == [0] * 13
