"""Calibrations however they come, lost frames, and the edge from `map` to `odom`."""

from dataclasses import replace

import numpy as np
import pytest
from support.scenes import write_bag
from support.slam import Trip, ahead, altered, drive, film

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.loop_closure import map_display
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import CameraInfo
from tracking_nodes.storage.calibration_file import write_calibration

SHORT = drive(ahead, 1)


def test_a_latched_calibration_one_a_frame_and_a_file_give_the_same(cli, tmp_path):
    pairs = film(SHORT, "rgbd")
    infos = [pair for pair in pairs if isinstance(pair[1], CameraInfo)]
    others = [pair for pair in pairs if not isinstance(pair[1], CameraInfo)]
    write_calibration(tmp_path / "c.yaml", infos[0][1])
    file = "-p", "visual_odometry.camera_info.file:=c.yaml"
    poses = set()
    for name, sent, rules in (("each", infos, ()), ("once", infos[:1], ()), ("file", [], file)):
        bag = write_bag(tmp_path / name, sent + others)
        assert cli("replay", bag, "--nodes=visual_odometry", *rules)[0] == 0
        poses.add((tmp_path / "results" / name / "odometry.tum").read_text())
    assert [text.count("\n") for text in poses] == [11]


def test_a_calibration_of_another_size_gives_no_pose():
    pairs = altered(film(SHORT, "rgbd"), "/camera_info", lambda info: replace(info, width=640))
    trip = Trip().play(pairs)
    assert not trip.poses
    assert "640x240" in str(trip.refusals[0])


def test_the_speed_is_right_although_frames_are_lost():
    pairs = film(SHORT, "rgbd")
    lost = [one.stamp for topic, one in pairs if topic == "/image"][2::4]
    poses = Trip().play([pair for pair in pairs if pair[1].stamp not in lost]).poses
    assert [pose.twist[0] for pose in poses[1:]] == pytest.approx([0.5] * 7, abs=0.06)


def test_the_maps_edge_is_post_dated_as_asked_and_can_be_switched_off():
    pairs = film(SHORT, "rgbd")
    last = Trip(closure={"post_date": 0.75}).play(pairs).located[-1]
    assert (str(last.edge), last.edge.stamp) == ("map -> odom", last.stamp + 3 * SECOND // 4)
    located = Trip(closure={"publish_tf": False}).play(pairs).located
    assert located[-1].map_from_base
    assert not any(one.edge for one in located)


def test_another_publisher_of_the_maps_edge_is_reported_and_left_alone():
    trip = Trip(closure={})
    trip.closure.tree.add(Edge("map", "odom", Pose()))
    assert not any(one.edge for one in trip.play(film(SHORT, "rgbd")).located)
    assert "another publisher places odom" in trip.said(trip.closure)


def test_the_path_that_is_shown_is_capped_and_keeps_its_ends():
    global_map = Trip(closure={}).play(film(SHORT, "rgbd")).closure.global_map
    global_map.keyframes = global_map.keyframes * (map_display.MOST_POSES + 1)
    shown = map_display.display(global_map, "map", 0, map_display.PATH)
    assert len(shown.poses) == map_display.MOST_POSES
    assert np.array_equal(shown.poses[[0, -1]], global_map.path().poses[[0, -1]])
