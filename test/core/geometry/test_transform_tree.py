import math

import pytest

from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND, nanoseconds


def drive(tree, *times):
    for time in times:
        tree.add(Edge("odom", "base", Pose((time, 0, 0)), nanoseconds(time), static=False))


@pytest.fixture
def tree():
    tree = TransformTree()
    tree.add(Edge("base", "camera", Pose.from_rpy((0, 0, 1), (0, 0, math.pi / 2))))
    tree.add(Edge("base", "laser", Pose((1, 0, 0))))
    drive(tree, 100, 101)
    return tree


def test_interpolates_along_a_chain(tree):
    pose = tree.lookup("odom", "camera", nanoseconds(100.25))
    assert (pose @ Pose((1, 0, 0))).translation == pytest.approx((100.25, 1, 1))


def test_siblings_do_not_need_the_edge_above_them(tree):
    assert tree.lookup("camera", "laser", 0).translation == pytest.approx((0, -1, -1))


@pytest.mark.parametrize(
    ("target", "time", "message"),
    [
        ("odom", 101.1, "odom -> base ends 0.100 s before"),
        ("odom", 99, "odom -> base starts 1.000 s after"),
        ("odom", 1.7e9, "the clocks differ"),
        ("map", 100, "'camera' hangs from 'odom', and 'map' is not in TF"),
    ],
)
def test_a_failed_lookup_names_the_cause(tree, target, time, message):
    with pytest.raises(TransformError, match=message):
        tree.lookup(target, "camera", nanoseconds(time))


def test_a_late_sample_is_kept_and_a_jump_back_starts_again(tree):
    drive(tree, 101.2)
    tree.add(Edge("odom", "base", Pose((7, 0, 0)), nanoseconds(100.5), static=False))
    assert tree.lookup("odom", "base", nanoseconds(100.5)).translation[0] == 7
    drive(tree, 5, 6, 7)
    assert tree.lookup("odom", "laser", nanoseconds(5.5)).translation[0] == 6.5
    with pytest.raises(TransformError):
        tree.lookup("odom", "base", 100 * SECOND)


@pytest.mark.parametrize("offset", [-3600, -1.5, 0.75, 3600])
def test_one_wrong_stamp_costs_that_sample_only(tree, offset):
    tree.add(Edge("odom", "base", Pose((101.1, 0, 0)), nanoseconds(101.1 + offset), static=False))
    drive(tree, 101.2)
    assert tree.span("odom", "base") == (100 * SECOND, nanoseconds(101.2))
    assert tree.lookup("odom", "base", nanoseconds(100.5)).translation[0] == 100.5


def test_history_is_ten_seconds(tree):
    drive(tree, *range(102, 130))
    assert tree.lookup("odom", "base", 119 * SECOND).translation[0] == 119
    with pytest.raises(TransformError, match="starts"):
        tree.lookup("odom", "base", 110 * SECOND)


def test_a_loop_is_an_error(tree):
    tree.add(Edge("camera", "odom", Pose()))
    with pytest.raises(TransformError, match="loop"):
        tree.lookup("laser", "camera", 0)


@pytest.mark.parametrize(
    ("edge", "message"),
    [
        (Edge("", "a", Pose()), "empty frame"),
        (Edge("a", "a", Pose()), "its own parent"),
        (Edge("a", "b", Pose((math.nan, 0, 0))), "NaN"),
        (Edge("a", "b", Pose(rotation=(0, 0, 0, 0))), "quaternion of length 0"),
    ],
)
def test_refuses_what_tf2_refuses(edge, message):
    with pytest.raises(DataError, match=message):
        edge.checked()
