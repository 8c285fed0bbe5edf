"""The two odometries that loop closure can follow, and their keyframes in one form."""

from collections import defaultdict, deque
from collections.abc import Callable, Container
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from tracking_nodes.core.lidar_odometry import keyframes as lidar
from tracking_nodes.core.loop_closure import topics
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, Input, Kind, SyncedInputs
from tracking_nodes.core.stream.readings import Odometry, Payload
from tracking_nodes.core.vision.view import KeyframeView
from tracking_nodes.core.visual_odometry import keyframe as camera
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage, KeyframePose


class FrontEndKind(NamedTuple):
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


CAMERA = FrontEndKind("visual_odometry", "camera", topics.ODOMETRY, topics.KEYFRAME, camera.decode)
LIDAR = FrontEndKind(
    "lidar_odometry", "LiDAR", topics.LIDAR_ODOMETRY, topics.LIDAR_KEYFRAME, _decode_lidar
)
FRONT_ENDS = CAMERA, LIDAR


class FrontEndChoice:
    """Which odometry is followed. Events that come with a pose of the other one wait here."""

    def __init__(self, followed: FrontEndKind) -> None:
        self.followed = followed
        self._events: dict[str, deque[Any]] = defaultdict(partial(deque, maxlen=EVENT_QUEUE))

    def add(self, inputs: SyncedInputs) -> None:
        for name in (topics.INITIAL_POSE.name, CAMERA.keyframe.name, LIDAR.keyframe.name):
            self._events[name].extend(cast("tuple[Any, ...]", inputs.readings.get(name, ())))

    def lidar_joins(self, inputs: SyncedInputs, connected: Container[str]) -> bool:
        """Poses without keyframes are another package's, and of no use."""
        keyframes = bool(self._events[LIDAR.keyframe.name]) or LIDAR.keyframe.name in connected
        return keyframes and self.followed is CAMERA and inputs.cause == LIDAR.odometry.name

    def take(self, spec: Input[Kind]) -> list[Kind]:
        return list(self._events.pop(spec.name, ()))
