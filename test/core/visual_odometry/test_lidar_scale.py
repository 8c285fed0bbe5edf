"""One camera takes its scale from a LiDAR's sparse depth, which comes late."""

from dataclasses import replace

import numpy as np
import pytest
from support.lidar_depth import stretched, sweeps, with_depth
from support.slam import BASE, SMALL, Trip, altered, covered, drive, film, seconds

from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.visual_odometry.lidar_depth import depths_at
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.simulation import Simulation

ARC = drive(room.path, 6)
BENT = drive(room.path, 3, replace(SMALL, distortion=(-0.25, 0.06)))


def metric(trip):
    trip.estimates = [one for one in trip.estimates if one.scale == "lidar"]
    return trip


def scale(path, one=ARC):
    return compare(path, Simulation(one).truth(BASE), with_scale=True).scale


def until(end, pairs):
    return [(topic, one) for topic, one in pairs if seconds(one.stamp) < end]


def longest_step(poses):
    return np.linalg.norm(np.diff([pose.translation for pose in poses], axis=0), axis=1).max()


def test_depth_is_read_on_slopes_but_not_at_edges_or_far_from_points():
    metres = np.full((100, 200), np.nan, np.float32)
    metres[:50:6, ::3] = 1 / (0.2 + 0.004 * np.arange(0, 50, 6))[:, None]
    metres[:, 150:] *= 2
    found = depths_at(metres, np.array([[50.0, 20], [149, 20], [50, 90]]), 300)
    assert found == pytest.approx([1 / 0.28, np.nan, np.nan], rel=0.005, nan_ok=True)


@pytest.mark.parametrize(("topic", "delay"), [("/points", 0.05), ("/points", 0.6), ("/scan", 0.3)])
def test_poses_and_the_map_are_in_metres(topic, delay):
    trip = metric(Trip(closure={}).play(with_depth(film(ARC), sweeps(ARC, topic), delay)))
    assert trip.said() == "tracking (mono, scale from lidar)"
    assert {(one.frame, one.child) for one in trip.poses} == {("odom", BASE)}
    assert len(trip.poses) > 40
    assert (trip.estimates[-1].edge.parent, trip.estimates[-1].edge.child) == ("odom", BASE)
    assert trip.closure.global_map.metric
    assert trip.located[-1].edge.child == "odom"
    for path in (trip.path(), trip.path_in_map()):
        assert scale(path) == pytest.approx(1, abs=0.02)


def test_depth_of_dropped_and_distorted_images_is_used():
    dropped = sweeps(BENT)[1::2]
    stamps = {depth.stamp for depth in dropped}
    pairs = [(topic, one) for topic, one in film(BENT) if one.stamp not in stamps]
    trip = metric(Trip().play(with_depth(pairs, dropped)))
    assert scale(trip.path(), BENT) == pytest.approx(1, abs=0.02)


def test_a_drifting_scale_is_followed_without_a_jump():
    growing = [
        stretched(one, np.interp(seconds(one.stamp), (2, 4), (1, 1.2))) for one in sweeps(ARC)
    ]
    trip = metric(Trip().play(with_depth(film(ARC), growing)))
    assert longest_step(one.pose for one in trip.poses) < 0.1
    trip.estimates = trip.estimates[-15:]
    assert 1.2 * scale(trip.path()) == pytest.approx(1, abs=0.02)


def noisy(depth):
    blocks = np.random.default_rng(0).uniform(0.5, 2, (6, 8))
    return stretched(depth, np.kron(blocks, np.ones((40, 40))))


@pytest.mark.parametrize(
    ("change", "delay", "cause"),
    [
        (lambda depth: replace(depth, frame="rear"), 0.3, "320x240 in 'rear'"),
        (lambda depth: replace(depth, metres=depth.metres[::2, ::2]), 0.3, "160x120"),
        (lambda depth: stretched(depth, np.nan), 0.3, "too few of its points"),
        (noisy, 0.3, "check the LiDAR's mount"),
        (lambda depth: depth, 1.6, "within the last 1.5 s"),
    ],
)
def test_useless_depth_changes_nothing_and_is_named(change, delay, cause):
    pairs = until(2, film(ARC))
    trip = Trip().play(with_depth(pairs, map(change, sweeps(ARC)[:20]), delay))
    alone = Trip().play(pairs)
    assert np.array_equal(trip.path().poses, alone.path().poses)
    assert not any(one.edge for one in trip.estimates)
    assert cause in trip.said()
    assert "lidar_depth" not in alone.said()


def test_when_depth_stops_the_last_scale_is_kept():
    trip = metric(Trip().play(with_depth(until(4.5, film(ARC)), sweeps(ARC)[:15])))
    assert "lidar_depth has stopped, so the scale may drift" in trip.said()
    assert trip.estimates[-1].edge
    assert scale(trip.path()) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("publish_tf", ["auto", "unscaled"])
def test_odom_goes_on_where_it_was_after_a_new_map_without_depth(publish_tf):
    def mirrored(image):
        return replace(image, pixels=image.pixels[::-1].copy())

    pairs = altered(altered(film(ARC), "/image", covered, 1.5, 2), "/image", mirrored, 2)
    depths = sweeps(ARC)[:15] + [
        replace(depth, metres=depth.metres[::-1]) for depth in sweeps(ARC)[50:]
    ]
    trip = Trip({"publish_tf": publish_tf}).play(with_depth(pairs, depths))
    scales = [one.scale for one in trip.estimates if one.odometry]
    changes = [new for old, new in zip(["", *scales], scales, strict=False) if old != new]
    assert changes == ["none", "lidar", "none", "lidar"]
    assert longest_step(one.edge.parent_from_child for one in trip.estimates if one.edge) < 0.1


@pytest.mark.parametrize(("kind", "source"), [("wheels", "wheels"), ("rgbd", "depth")])
def test_other_sources_of_scale_come_first(kind, source):
    depths = [stretched(depth, 2) for depth in sweeps(ARC)[:15]]
    trip = Trip().play(with_depth(until(1.5, film(ARC, kind)), depths))
    assert trip.odometry.figures()["scale"] == source
    assert trip.odometry.ignores("lidar_depth")
