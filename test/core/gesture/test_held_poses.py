from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.hands import film, hand_model, performer, poses, watch

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.gesture.held_poses import HandPose, PoseHold

HELD = ("open_palm", "fist", "thumbs_up", "point_up", "point_left", "point_right")


@pytest.mark.parametrize("distance", [1.1, 2.0])
def test_each_pose_is_reported_once(distance):
    images = film(performer(*HELD, distance=distance), rate=10, width=640)
    run = watch(images, hand_model=hand_model())
    assert [f"{pose.name}_{pose.direction}".strip("_") for pose in poses(run)] == list(HELD)
    assert run.gestures == []
    assert "MediaPipe" in run.pipeline.capability.diagnostics()[-1].text


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_points_orientation_lies_along_the_finger_in_the_cameras_frame(mirrored):
    images = film(performer("point_left", distance=1), width=640)
    images = (
        [replace(one, pixels=cv2.flip(one.pixels, 1)) for one in images] if mirrored else images
    )
    (pose,) = poses(watch(images, hand_model=hand_model(), mirrored=mirrored))
    along = Pose(rotation=pose.detection.orientation).rotation_matrix[:, 0]
    assert pose.direction == "left"
    assert along == pytest.approx(pose.vector)
    # The left of someone who faces the camera is along its x axis.
    assert along[0] > 0.8


def test_swipes_are_found_with_the_models_too_and_poses_only_with_them():
    images = film(performer("swipe_left", "fist", distance=1.2), width=640)
    run = watch(images, hand_model=hand_model(), gestures=["swipe_left", "fist"])
    assert (run.gestures, [pose.name for pose in poses(run)]) == (["swipe_left"], ["fist"])
    assert poses(watch(images)) == []


def held(names, speed=0.0):
    hold, times = PoseHold(), np.arange(len(names)) / 10
    steps = (
        (t, HandPose(name) if name != " " else None) for t, name in zip(times, names, strict=True)
    )
    return [round(t, 1) for t, pose in steps if hold.add(t, pose, (speed * t, 0), 1.0)]


def test_a_pose_must_be_held_still_for_half_a_second():
    assert held("aaaaa") == []
    assert held("aa aaaaaaaaaaaaa") == [0.5]
    assert held("a" * 20, speed=3) == []


def test_a_flicker_does_not_repeat_a_pose_but_a_change_does():
    assert held("aaaaaaabaaaaaaaaaa") == [0.5]
    assert len(held("a" * 7 + "b" * 10 + "a" * 10)) == 3
