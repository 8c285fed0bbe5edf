"""Poses on the floor: x, y and heading. Many at once are arrays of shape (n, 3)."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose


class Planar(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @classmethod
    def of(cls, pose: Pose) -> "Planar":
        """As seen from above."""
        x, y, z, w = pose.rotation
        yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        return cls(pose.translation[0], pose.translation[1], yaw)

    def __matmul__(self, other: "Planar") -> "Planar":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Planar(
            self.x + cos * other.x - sin * other.y,
            self.y + sin * other.x + cos * other.y,
            math.remainder(self.yaw + other.yaw, math.tau),
        )

    def inverse(self) -> "Planar":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Planar(-cos * self.x - sin * self.y, sin * self.x - cos * self.y, -self.yaw)

    def to(self, other: "Planar") -> "Planar":
        """`other` as seen from here."""
        return self.inverse() @ other

    def times(self, factor: float) -> "Planar":
        return Planar(factor * self.x, factor * self.y, factor * self.yaw)

    def stretched(self, factor: float) -> "Planar":
        """With the same turn."""
        return Planar(factor * self.x, factor * self.y, self.yaw)

    def velocity(self, seconds: float) -> "Planar":
        """The steady motion, in the robot's own frame, that makes this step along an arc."""
        return (Planar(yaw=-self.yaw / 2) @ self)._replace(yaw=self.yaw).times(1 / seconds)

    @property
    def length(self) -> float:
        return math.hypot(self.x, self.y)

    def exceeds(self, metres: float, radians: float) -> bool:
        return self.length > metres or abs(self.yaw) > radians

    @property
    def rotation(self) -> Array:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin], [sin, cos]])

    @property
    def axes(self) -> Array:
        """Turns a small change of x, y and yaw from the inner frame's axes to the outer's."""
        axes = np.eye(3)
        axes[:2, :2] = self.rotation
        return axes

    def apply(self, points: Array) -> Array:
        return points @ self.rotation.T + (self.x, self.y)

    @property
    def spatial(self) -> Pose:
        half = self.yaw / 2
        return Pose((self.x, self.y, 0.0), (0.0, 0.0, math.sin(half), math.cos(half)))


def wrapped(angles: Array) -> Array:
    return (angles + math.pi) % math.tau - math.pi


def composed(a_from_b: Array, b_from_c: Array) -> Array:
    cos, sin = np.cos(a_from_b[..., 2]), np.sin(a_from_b[..., 2])
    x, y, yaw = b_from_c.T
    return a_from_b + np.stack(np.broadcast_arrays(cos * x - sin * y, sin * x + cos * y, yaw), -1)


def to_matrices(poses: Array) -> Array:
    matrices = np.tile(np.eye(4), (len(poses), 1, 1))
    cos, sin = np.cos(poses[:, 2]), np.sin(poses[:, 2])
    matrices[:, :2, :2] = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
    matrices[:, :2, 3] = poses[:, :2]
    return matrices


def from_matrices(matrices: Array) -> Array:
    return np.column_stack([matrices[:, :2, 3], np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0])])
