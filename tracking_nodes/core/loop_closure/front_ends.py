"""The two odometries that loop closure can follow, and their keyframes in one form."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.lidar_odometry import keyframes as lidar
from tracking_nodes.core.loop_closure import topics
from tracking_nodes.core.stream.inputs import Input
from tracking_nodes.core.stream.readings import Odometry, Payload
from tracking_nodes.core.vision.view import KeyframeView
from tracking_nodes.core.visual_odometry import keyframe as camera
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage, KeyframePose


class FrontEnd(NamedTuple):
    node: str
    sensor: str
    odometry: Input[Odometry]
    keyframe: Input[Payload]
    decode: Callable[[bytes], KeyframeMessage]

    def reads(self, name: str) -> bool:
        return name in (self.odometry.name, self.keyframe.name)


def _decode_lidar(data: bytes) -> KeyframeMessage:
    """Its view is the robot's own frame, and its local map is `odom`, which is never revised."""
    keyframe = lidar.decode(data)
    pose, view = keyframe.odom_from_base, KeyframeView.of_lidar(keyframe.surfels)
    head = keyframe.stamp, keyframe.resumed, keyframe.number, keyframe.query
    unrevised = np.zeros(0, np.int64), np.zeros((0, 4, 4))
    keyframe_pose = KeyframePose(*head, pose, view, *unrevised, keyframe.unseen)
    return KeyframeMessage(
        keyframe_pose, keyframe.run, keyframe.resumed, True, 1.0, pose, np.eye(4)
    )


CAMERA = FrontEnd("visual_odometry", "camera", topics.ODOMETRY, topics.KEYFRAME, camera.decode)
LIDAR = FrontEnd(
    "lidar_odometry", "LiDAR", topics.LIDAR_ODOMETRY, topics.LIDAR_KEYFRAME, _decode_lidar
)
FRONT_ENDS = CAMERA, LIDAR
