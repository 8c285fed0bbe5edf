"""A camera's motion from two views, and the check of its mount by that."""

import math

import cv2
import numpy as np
import pytest

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.verdicts import State
from tracking_nodes.core.vision.camera_motion_check import CameraMotionCheck
from tracking_nodes.core.vision.two_view import corners_of, relative_pose, small_view
from tracking_nodes.sources.simulator.rig import Rig

PIXEL = 1 / 210
INFO = Rig(size=(320, 240)).calibration("optical", 0)
NOISE = np.random.default_rng(0).uniform(0, 255, (150, 300)).astype(np.uint8)
TEXTURE = cv2.resize(NOISE, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)


def views(step, depths, movers=0):
    random = np.random.default_rng(1)
    points = np.column_stack([random.uniform(-0.7, 0.7, (90, 2)), np.ones(90)])
    points *= random.uniform(*depths, (90, 1))
    moved = step.inverse().apply(points)
    moved[:movers] += random.normal(0, 0.3, (movers, 3))
    rays = np.array([points, moved])
    rays = rays / rays[..., 2:] + random.normal(0, 0.1 * PIXEL, rays.shape)
    return rays / np.linalg.norm(rays, axis=2, keepdims=True)


@pytest.mark.parametrize("way", [(0, 0, 1), (0, 0, -1), (-1, 0, 0), (0.6, 0.8, 0)])
def test_the_turn_and_the_direction_despite_outliers(way):
    step = Pose.from_rpy(0.25 * np.array(way), (0.01, 0.04, -0.02))
    found = relative_pose(*views(step, (2, 10), movers=10), PIXEL)
    assert found[:3, 3] @ way > math.cos(math.radians(2))
    assert Pose.from_matrix(found).distance(step)[1] < math.radians(0.15)


def test_a_pure_turn_has_no_direction():
    step = Pose.from_rpy((0, 0, 0), (0, 0.05, 0))
    found = Pose.from_matrix(relative_pose(*views(step, (2, 10)), PIXEL))
    assert found.distance(step) == (0, pytest.approx(0, abs=1e-3))


def test_a_flat_scene_and_a_crowd_give_nothing():
    step = Pose((0, 0, 0.25))
    assert relative_pose(*views(step, (3, 3)), PIXEL) is None
    assert relative_pose(*views(step, (2, 10), movers=50), PIXEL) is None


def test_corners_keep_out_of_boxes():
    view = small_view(TEXTURE[:240, :320], Lens(INFO, False))
    assert corners_of(view, [Box(0, 0, 160, 240)])[:, 0].min() > 160
    assert not len(corners_of(view, [Box(0, 0, 310, 240)]))


def run(picture, speed):
    """The faults that are named in 10 s, and how many images were withheld."""
    tree, withheld, named = TransformTree(), 0, set()
    mount = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))
    tree.add(Edge("base", "optical", mount))
    check = CameraMotionCheck(tree, {}, thorough=True)
    for k in range(100):
        stamp, pose = (100 + k) * SECOND // 10, Pose((speed * k / 10, 0, 0))
        tree.add(Edge("odom", "base", pose, stamp, static=False))
        check.add(Image(stamp, "optical", picture(k)), INFO, False, pose @ mount, tuple)
        check.compare("optical", "", stamp)
        withheld += check.withholds
        named |= {one.text for one in check.verdicts() if one.state is State.WRONG}
    return named, withheld


def passing(k):
    return TEXTURE[:240, 8 * k : 8 * k + 320]


def receding(k):
    shrink = cv2.getRotationMatrix2D((160, 120), 0, 0.98 ** (k % 40))
    return cv2.warpAffine(TEXTURE, shrink, (320, 240), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("picture", [passing, receding, lambda k: np.zeros((240, 320), np.uint8)])
@pytest.mark.parametrize("speed", [0, 1])
def test_a_lorry_that_fills_the_picture_and_darkness_raise_no_alarm(picture, speed):
    assert run(picture, speed) == (set(), 0)


def test_a_picture_that_repeats_is_frozen_only_if_the_robot_moves():
    assert run(lambda k: passing(0), 0) == (set(), 0)
    (text,), withheld = run(lambda k: passing(0), 1)
    assert "the camera is frozen" in text
    assert withheld > 90
