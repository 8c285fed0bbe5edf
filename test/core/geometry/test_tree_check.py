import numpy as np
import pytest

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.geometry.tree_check import TreeCheck, TreeParameters
from tracking_nodes.core.stamps import nanoseconds


@pytest.fixture
def check():
    check = TreeCheck(TreeParameters())
    check.set_mounts([Edge("base", "laser", Pose((1, 0, 0)))])
    return check


def move(check, time, parent="odom", child="base", x=None, stamp=None):
    pose = Pose((time if x is None else x, 0, 0))
    check.add(Edge(parent, child, pose, nanoseconds(stamp or time), static=False), time)


def said(check, now):
    return " | ".join(diagnostic.text for diagnostic in check.diagnostics(now))


def test_a_fast_robot_with_a_jumping_map_is_healthy(check):
    for time in np.arange(0, 5, 0.1):
        move(check, time, x=10 * time)
        move(check, time, "map", "odom", x=int(time))
    assert said(check, 5) == ""


def test_broken_chain(check):
    move(check, 0, child="base_footprint")
    assert "no edge joins base (with laser) and odom (with base_footprint)" in said(check, 0)


def test_stale_edge_even_if_its_old_stamp_is_repeated(check):
    for time in range(4):
        move(check, time, stamp=7)
    assert "odom -> base is stale" in said(check, 3)
    move(check, 4)
    assert said(check, 4) == ""


def test_two_parents_until_one_stops(check):
    move(check, 0)
    move(check, 0, parent="map")
    assert "base has two parents, map and odom" in said(check, 0)
    move(check, 10)
    assert said(check, 10) == ""


def test_two_publishers_of_one_edge(check):
    for tick in range(50):
        move(check, tick / 50)
        if tick % 5 == 0:
            move(check, tick / 50, x=tick / 50 + 0.3)
    assert "odom -> base flickers" in said(check, 1)


def test_a_mount_that_someone_else_publishes(check):
    check.add(Edge("base", "laser", Pose((1, 0, 0))), 0)
    assert said(check, 0) == ""
    check.add(Edge("base", "laser", Pose((2, 0, 0))), 0)
    assert "another publisher gives it another pose" in said(check, 0)
    move(check, 0, "base", "laser")
    assert "both static and moving" in said(check, 0)


def test_loop(check):
    move(check, 0, "laser", "base")
    assert "loop through base, laser" in said(check, 0)


@pytest.mark.parametrize(("metres", "flickers"), [(0.0, False), (0.3, True)])
def test_a_correction_is_judged_where_the_robot_is(check, metres, flickers):
    odom_from_base = Pose((30, 0, 0))
    for tick in range(20):
        map_from_base = Pose.from_rpy((30, metres * (tick % 2), 0), (0, 0, 0.01 * (tick % 2)))
        stamp, correction = tick * 100_000_000, map_from_base @ odom_from_base.inverse()
        check.add(Edge("odom", "base", odom_from_base, stamp, static=False), tick / 10)
        check.add(Edge("map", "odom", correction, stamp, static=False), tick / 10)
    assert ("map -> odom flickers" in said(check, 2)) == flickers
