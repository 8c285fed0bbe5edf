import numpy as np
import pytest

from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory

STEPS = np.arange(50.0)
HELIX = np.column_stack([np.cos(STEPS / 5), np.sin(STEPS / 5), STEPS / 20])
LINE = np.outer(STEPS, (0.1, 0, 0))
MOVE = Pose.from_rpy((5, -3, 1), (0.4, -1.0, 2.5))


def trajectory(positions, milliseconds=None):
    milliseconds = 100 * np.arange(len(positions)) if milliseconds is None else milliseconds
    stamps = 1403715273262142976 + 1_000_000 * np.array(milliseconds, np.int64)
    return Trajectory(stamps, matrices.rigid(np.tile(np.eye(3), (len(stamps), 1, 1)), positions))


def test_a_known_move_and_scale_are_recovered():
    estimate = MOVE.inverse().apply(HELIX) / 2.5
    result = compare(trajectory(estimate), trajectory(HELIX), with_scale=True)
    assert (result.ate, result.scale, result.matched) == pytest.approx((0, 2.5, 50), abs=1e-9)
    assert result.aligned == pytest.approx(HELIX)


def test_without_scale_a_wrong_size_is_an_error():
    result = compare(trajectory(MOVE.apply(1.1 * LINE)), trajectory(LINE))
    assert (result.ate, result.scale) == pytest.approx((0.1 * LINE[:, 0].std(), 1))
    assert result.length == pytest.approx(4.9)


def test_a_mirror_image_does_not_fit():
    assert compare(trajectory(HELIX * (1, 1, -1)), trajectory(HELIX)).ate > 0.3


@pytest.mark.parametrize(
    ("estimate", "truth", "ate"),
    [(0 * LINE, 0 * LINE, 0), (0 * LINE, LINE, 1.4431), (LINE, 0 * LINE, 1.4431), (LINE, LINE, 0)],
)
def test_still_and_straight_paths_are_scored(estimate, truth, ate):
    result = compare(trajectory(MOVE.apply(estimate)), trajectory(truth), with_scale=True)
    assert (result.ate, result.scale) == pytest.approx((ate, 1), abs=1e-4)


def test_truth_is_the_nearest_or_else_bridges_a_short_gap():
    truth = trajectory(np.outer((0, 1, 3), (1, 0, 0)), [0, 100, 300])
    result = compare(trajectory(LINE[:7], [-11, -10, 40, 92, 200, 305, 320]), truth)
    assert result.true[:, 0] == pytest.approx((0, 0.4, 1, 3))


@pytest.mark.parametrize(("ours", "true"), [([], [0]), ([0], []), ([0], [500])])
def test_nothing_in_common_is_an_error(ours, true):
    with pytest.raises(DataError, match="has truth"):
        compare(trajectory(LINE[: len(ours)], ours), trajectory(LINE[: len(true)], true))
