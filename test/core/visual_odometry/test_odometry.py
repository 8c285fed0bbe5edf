"""What a user of `vo/odom` and its TF can count on."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.slam import (
    BASE,
    SMALL,
    Trip,
    ahead,
    altered,
    drive,
    film,
    misses,
    planar,
    quarter_turn,
    seconds,
)

from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.robot import OPTICAL
from tracking_nodes.sources.simulator.simulation import Simulation

PITCHED = replace(SMALL, mount=Pose.from_rpy((0.3, 0.1, 0.8), (0, math.radians(20), 0)))
STRAIGHT = drive(ahead, 4)
ARC = drive(room.path, 6)


@pytest.mark.parametrize("kind", ["rgbd", "stereo"])
def test_an_offset_camera_that_looks_down_reports_the_body(kind):
    end = Trip().play(film(drive(ahead, 2, PITCHED), kind)).poses[-1]
    assert (end.frame, end.child) == ("odom", BASE)
    assert end.pose.translation == pytest.approx((1, 0, 0), abs=0.02)

    end = Trip().play(film(drive(quarter_turn, 2, PITCHED), kind)).poses[-1]
    motion = matrices.to_vector(end.pose.matrix)
    assert motion == pytest.approx((0, 0, 0, 0, 0, math.pi / 2), abs=0.03)
    assert end.twist == pytest.approx((0, 0, 0, 0, 0, math.pi / 4), abs=0.05)


def test_the_twist_is_in_the_body_frame():
    def turn_then_go(time):
        return quarter_turn(min(time, 2)) @ planar(0.5 * max(time - 2, 0), 0, 0)

    end = Trip().play(film(drive(turn_then_go, 3), "rgbd")).poses[-1]
    assert end.pose.translation == pytest.approx((0, 0.5, 0), abs=0.03)
    assert end.twist == pytest.approx((0.5, 0, 0, 0, 0, 0), abs=0.03)


@pytest.mark.parametrize(
    ("kind", "scale"), [("rgbd", "depth"), ("stereo", "stereo"), ("wheels", "wheels")]
)
def test_the_scale_is_right_and_its_source_named(kind, scale):
    trip = Trip(closure={}).play(film(ARC, kind))
    assert f"scale from {scale}" in trip.said()
    for path in (trip.path(), trip.path_in_map()):
        found = compare(path, Simulation(ARC).truth(BASE), with_scale=True)
        assert found.matched > 0.9 * 61
        assert found.scale == pytest.approx(1, abs=0.02)
        assert found.ate < 0.02


def test_poses_of_unknown_scale_stay_off_the_robots_tf():
    trip = Trip(closure={}).play(film(ARC, "mono"))
    assert {(one.frame, one.child) for one in trip.poses} == {("odom_unscaled", OPTICAL)}
    assert not any(one.edge for one in (*trip.estimates, *trip.located))
    assert "scale unknown" in trip.said()
    assert compare(trip.path(), Simulation(ARC).truth(OPTICAL), with_scale=True).ate < 0.02

    edge = Trip({"publish_tf": "unscaled"}).play(film(ARC, "mono")).estimates[-1].edge
    assert (edge.parent, edge.child) == ("odom", BASE)


def test_the_edge_has_one_owner_and_an_off_switch():
    alone = Trip({"base_frame": "base_link"}).play(film(STRAIGHT, "rgbd")).estimates[-1]
    assert (alone.odometry.child, alone.edge.parent, alone.edge.child) == (
        "base_link",
        "odom",
        BASE,
    )
    assert alone.edge.parent_from_child.translation == pytest.approx((2, 0, 0), abs=0.03)

    off = Trip({"publish_tf": "never"}).play(film(STRAIGHT, "rgbd"))
    beside = Trip().play(film(STRAIGHT, "rgbd", "wheels"))
    assert not any(one.edge for one in (*off.estimates, *beside.estimates))
    assert f"odom -> {BASE} has another publisher" in beside.said()


@pytest.mark.parametrize(("silence", "stopped"), [(0.2, False), (3, True)])
def test_wheels_count_as_stopped_only_after_a_silence(silence, stopped):
    pairs = film(ARC, "wheels")
    end = seconds(pairs[-1][1].stamp) - silence
    kept = [(topic, one) for topic, one in pairs if topic != "/tf" or seconds(one.stamp) < end]
    assert ("has stopped, so the scale may drift" in Trip().play(kept).said()) == stopped


def test_images_stamped_with_a_body_frame_raise_a_warning():
    def level(mounts):
        edges = [edge for edge in mounts.edges if edge.child != OPTICAL]
        return Transforms(mounts.stamp, "", (*edges, Edge("camera_link", "camera", Pose())))

    pairs = altered(film(STRAIGHT, "rgbd"), "/tf_static", level)
    for topic in ("/image", "/depth", "/camera_info"):
        pairs = altered(pairs, topic, lambda one: replace(one, frame="camera"))
    assert "camera does not look like an optical frame" in Trip().play(pairs).said()


@pytest.mark.parametrize(
    ("kind", "lens"),
    [
        ("stereo", {"distortion": (-0.25, 0.06, 0.001, -0.001), "right_turn": (0.02, 0.01, -0.03)}),
        ("stereo", {"model": "equidistant", "distortion": (0.02, -0.01)}),
        ("rgbd", {"distortion": (0.15, -0.05)}),
    ],
)
def test_raw_lenses_and_unaligned_pairs(kind, lens):
    one = drive(room.path, 2, replace(SMALL, **lens))
    path = Trip().play(film(one, kind)).path()
    assert len(path.stamps) == 21
    assert misses(path, one).max() < 0.03


@pytest.mark.parametrize("kind", ["rgbd", "stereo", "wheels"])
def test_people_crossing_close_by_do_not_drag_the_pose(kind):
    walkers = tuple(
        lambda time, x=x, y=y, speed=speed: planar(x, y + speed * time, math.copysign(1.6, speed))
        for x, y, speed in ((0.1, -1.2, -0.6), (0.3, -4.2, 0.5), (0.6, -0.2, -0.7))
    )
    one = drive(lambda time: ahead(min(time, 1.5)), 5, walkers=walkers)
    trip = Trip().play(film(one, kind))
    standing = np.array([p.pose.translation for p in trip.poses if seconds(p.stamp) >= 1.5])
    assert len(standing) == 36
    assert np.abs(standing - (0.75, 0, 0)).max() < 0.03
    assert np.abs(standing - standing[0]).max() < 0.01


@pytest.mark.parametrize("kind", ["rgbd", "stereo"])
def test_a_parked_robot_adds_no_keyframes_but_keeps_asking_where_it_is(kind):
    trip = Trip(closure={}).play(film(drive(lambda time: ahead(0), 5), kind))
    assert trip.odometry.figures()["keyframes"] == len(trip.closure.global_map.keyframes) == 1
    assert sum(len(one.keyframes) for one in trip.estimates) == 1 + 5
    assert np.abs(trip.path().poses - np.eye(4)).max() < 0.003


def test_adjusting_beside_tracking_is_as_good():
    trip = Trip().play(film(ARC, "rgbd"), real_time=True)
    assert trip.odometry.background.has_worker
    trip.odometry.background.close()
    assert len(trip.poses) == 61
    assert misses(trip.path(), ARC).max() < 0.08
