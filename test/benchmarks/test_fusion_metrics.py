import numpy as np
import pytest

from tracking_nodes.benchmarks.fusion.metrics import (
    MoverTally,
    ScoredSweep,
    movers_all_round,
    score,
)
from tracking_nodes.benchmarks.fusion.scaling import time_fields
from tracking_nodes.core.fusion.fused import TrackedObject
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Box3D

SIZE = 4.0, 2.0, 1.5


def label(name, x, y=0.0):
    return Box3D(Pose((x, y, 0.0)), SIZE, label="Car", id=name)


def track(name, x, y=0.0, kind="Car", velocity=(0.0, 0.0)):
    return TrackedObject(name, kind, (x, y, 0.0), SIZE, 0.0, velocity, 1.0)


def moment(k, labels, tracks):
    claimed = np.array([bool(one.label) for one in tracks], bool)
    return ScoredSweep(k * SECOND // 10, labels, np.ones(len(labels), bool), tracks, claimed, [])


def test_each_kind_of_error_is_counted():
    car = [label("a", 10)]
    found = score(
        [
            moment(0, car, [track("1", 12.4, velocity=(0.3, 0.4))]),
            moment(1, car, [track("1", 12.6)]),
            moment(2, car, [track("2", 10, kind="Van"), track("1", 11, kind="")]),
            moment(3, [*car, label("b", 10, 2)], [track("2", 10, 0.9)]),
        ]
    )
    assert (found.boxes, found.doubled, found.switches) == (5, 1, 1)
    assert found.errors == pytest.approx([2.4, 0, 0.9])
    assert (found.right_claims, found.claims, found.named_right) == (2, 4, 2)
    assert found.parked == pytest.approx([0.5, 0, 0])


def test_calling_everything_still_shows_on_what_moves():
    found = score([moment(k, [label("a", 0.3 * k)], [track("1", 0.3 * k)]) for k in range(6)])
    assert (found.parked, found.moving) == ([], pytest.approx([3, 3]))


def test_movers_are_counted_outside_the_image_too():
    def sweep(k):
        body, traffic = track("2", 1, velocity=(3, 0)), track("3", -20, velocity=(3, 0))
        flicker = track("4", -9, velocity=(int(k < 2), 0))
        inside = moment(k, [label("a", 10 + 0.3 * k)], [track("1", 10 + 0.3 * k, velocity=(3, 0))])
        return inside._replace(others=[body, traffic, flicker])

    found = movers_all_round([sweep(k) for k in range(20)])
    assert found == MoverTally(objects=80, moving=62, unlabelled=42, brief=2, own_body=20)


def test_each_post_of_a_field_is_tracked():
    assert [one.objects for one in time_fields((20, 800), sweeps=3)] == [20, 800]
