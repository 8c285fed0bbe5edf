"""Rotations as poses without a translation, and those of the last few seconds."""

import bisect
import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.stamps import SECOND

FASTEST = 100.0
"""rad/s, beyond the range of any gyro."""
_HISTORY = 3 * SECOND
"""Nanoseconds of rotations that are kept. An older image or pose cannot be related to the gyro."""


def turn(vector: Iterable[float]) -> Pose:
    """About `vector`, by its length."""
    x, y, z = map(float, vector)
    angle = math.hypot(x, y, z)
    scale = math.sin(angle / 2) / angle if angle else 0.0
    return Pose(rotation=(x * scale, y * scale, z * scale, math.cos(angle / 2)))


def vector_of(pose: Pose) -> Array:
    """The inverse of `turn`."""
    *axis, w = pose.rotation
    sine = math.hypot(*axis)
    return np.multiply(axis, math.copysign(2 * math.atan2(sine, abs(w)), w) / (sine or 1))


def upright(up: Array) -> Pose:
    """`level_from_sensor` without yaw, for a sensor that sees `up` pointing up."""
    x, y, z = up
    return Pose.from_rpy((0, 0, 0), (math.atan2(y, z), math.atan2(-x, math.hypot(y, z)), 0))


def roll_pitch_yaw(pose: Pose) -> Vector:
    """Also at a pitch of 90 degrees, as of a camera that looks down: roll makes up for any yaw."""
    matrix = pose.rotation_matrix
    yaw = math.atan2(matrix[1, 0], matrix[0, 0])
    rest = Pose.from_rpy((0, 0, 0), (0, 0, -yaw)).rotation_matrix @ matrix
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


class Turns:
    """A gyro's rates added up, for the rotation between any two recent moments."""

    def __init__(self) -> None:
        self._stamps: deque[int] = deque()
        self._poses: deque[Pose] = deque()

    def clear(self) -> None:
        self._stamps.clear()
        self._poses.clear()

    def add(self, stamp: int, step: Pose) -> None:
        self._stamps.append(stamp)
        self._poses.append(self._poses[-1] @ step if self._poses else Pose())
        while self._stamps[0] < stamp - _HISTORY:
            self._stamps.popleft()
            self._poses.popleft()

    def since(self, stamp: int) -> Pose | None:
        """`then_from_newest`; None if the samples do not reach that moment."""
        if not self._stamps or not self._stamps[0] <= stamp <= self._stamps[-1]:
            return None
        index = bisect.bisect_left(self._stamps, stamp)
        then = self._poses[index]
        if late := self._stamps[index] - stamp:
            share = late / (self._stamps[index] - self._stamps[index - 1])
            then = then.towards(self._poses[index - 1], share)
        return then.inverse() @ self._poses[-1]
