"""Runs every kernel once on made-up pictures, so that none is compiled while a robot waits."""

import cv2
import numpy as np

from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.vision import matching
from tracking_nodes.core.visual_odometry.frame import DepthFrame, StereoFrame
from tracking_nodes.core.visual_odometry.front_end import FrontEnd
from tracking_nodes.core.visual_odometry.keyframe import KeyframePose


def warm_up_odometry() -> list[KeyframePose]:
    """A stereo camera slides along a wall."""
    matching.warm_up()
    blots = np.random.default_rng(0).integers(0, 255, (30, 70), np.uint8)
    wall = cv2.resize(blots, None, fx=6, fy=6, interpolation=cv2.INTER_NEAREST)
    pinhole, front_end = Pinhole(200, 200, 120, 90, 240, 180), FrontEnd(Background())
    ranged = DepthFrame(0, pinhole, wall, lambda: np.ones((180, 240), np.float32), 0.0)
    ranged.inverse_depth(np.zeros((1, 2)))
    ranged.coarse_depth()
    for index in range(8):
        left, right = (wall[:, 5 * index + shift :][:, :240] for shift in (0, 10))
        front_end.follow(StereoFrame(index, pinhole, left.copy(), right.copy, 0.1), False, None)
    return front_end.keyframe_poses()
