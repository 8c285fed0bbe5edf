"""Bad pictures and bad calibrations give a named state or error, and never a wrong pose."""

from dataclasses import replace

import numpy as np
import pytest
from support.slam import Trip, ahead, altered, covered, drive, film, misses, seconds

from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.core.visual_odometry.result import OdometryState
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.rig import RIGHT_OPTICAL

SHORT = drive(ahead, 1)
LONG = drive(room.path, 6)


def no_depth(depth):
    return replace(depth, metres=np.full_like(depth.metres, np.nan))


@pytest.mark.parametrize("kind", ["rgbd", "stereo", "wheels", "mono"])
def test_a_covered_lens_is_lost_at_once_and_odom_carries_on_without_a_jump(kind):
    pairs = altered(film(LONG, kind), "/image", covered, 2, 4)
    trip = Trip().play([pair for pair in pairs if seconds(pair[1].stamp) < 3.95])
    assert trip.said().startswith("lost: the image has too little detail")
    dark = [one for one in trip.estimates if seconds(one.stamp) >= 2]
    assert len(dark) == 20
    assert {(one.state, one.odometry, one.edge, one.keyframes) for one in dark} == {
        (OdometryState.LOST, None, None, ())
    }

    before = len(trip.poses)
    trip.play([pair for pair in pairs if seconds(pair[1].stamp) >= 3.95])
    assert trip.odometry.status.state is OdometryState.TRACKING
    assert seconds(trip.poses[before].stamp) <= 4.5
    steps = np.linalg.norm(np.diff(trip.path().poses[:, :3, 3], axis=0), axis=1)
    assert steps.max() < 1.5 * np.median(steps)
    uncertainties = [np.trace(one.pose_covariance) for one in trip.poses[before - 1 : before + 1]]
    assert uncertainties[1] > uncertainties[0] + 1


def test_a_blink_loses_no_distance():
    trip = Trip().play(altered(film(LONG, "rgbd"), "/image", covered, 2, 2.25))
    assert len(trip.poses) == 61 - 3
    assert misses(trip.path(), LONG).max() < 0.05


def test_empty_depth_is_named_and_gives_no_pose():
    trip = Trip().play(altered(film(SHORT, "rgbd"), "/depth", no_depth))
    assert not trip.poses
    assert trip.said() == "starting: the image's features have no depth"


def test_when_depth_fails_on_the_way_the_poses_stay_right_or_stop():
    trip = Trip().play(altered(film(LONG, "rgbd"), "/depth", no_depth, 1))
    assert misses(trip.path(), LONG).max() < 0.08
    assert trip.said() == "lost: the image's features have no depth"


def test_a_frozen_right_camera_gives_no_wrong_pose():
    pairs = film(LONG, "stereo")
    first = next(one for topic, one in pairs if topic == "/right/image")
    pairs = altered(pairs, "/right/image", lambda one: replace(one, pixels=first.pixels))
    trip = Trip().play(pairs)
    assert misses(trip.path(), LONG).max() < 0.1
    assert "the right camera is frozen" in trip.said()


def test_the_left_picture_on_both_topics_gives_no_pose():
    pairs = film(SHORT, "stereo")
    left = {one.stamp: one.pixels for topic, one in pairs if topic == "/image"}
    trip = Trip().play(
        altered(pairs, "/right/image", lambda one: replace(one, pixels=left[one.stamp]))
    )
    assert not trip.poses
    assert "no depth" in trip.said()


def test_a_calibration_of_zeros_is_refused_until_a_real_one_comes():
    def zeros(info):
        empty = {name: np.zeros_like(getattr(info, name)) for name in "kdrp"}
        return replace(info, width=0, height=0, model="", **empty)

    trip = Trip().play(altered(film(SHORT, "rgbd"), "/camera_info", zeros, 0, 0.5))
    assert len(trip.refusals) == 5
    assert "is uncalibrated" in str(trip.refusals[0])
    assert misses(trip.path(), SHORT, origin=0.5).max() < 0.02


@pytest.mark.parametrize(("factor", "shown"), [(0, " 0 m"), (1000, "120 m (in millimetres?)")])
def test_a_bad_baseline_is_replaced_by_tfs_or_refused(factor, shown):
    def spoilt(info):
        return replace(info, p=info.p * (1, 1, 1, factor))

    def one_camera(mounts):
        edges = tuple(edge for edge in mounts.edges if edge.child != RIGHT_OPTICAL)
        return Transforms(mounts.stamp, "", edges)

    pairs = altered(film(SHORT, "stereo"), "/right/camera_info", spoilt)
    trip = Trip({"images": "rectified"}).play(pairs)
    assert shown in trip.said()
    assert misses(trip.path(), SHORT).max() < 0.02

    trip = Trip().play(altered(pairs, "/tf_static", one_camera))
    assert not trip.poses
    assert shown in str(trip.refusals[0])
