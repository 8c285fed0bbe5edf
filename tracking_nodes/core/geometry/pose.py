"""Rigid transforms. Name them for both frames: `a_from_c = a_from_b @ b_from_c`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


@dataclass(frozen=True)
class Pose:
    """A translation in metres and a unit quaternion (x, y, z, w).

    Plain floats: TF brings hundreds of these a second, and arrays this small cost ten times more.
    """

    translation: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @classmethod
    def from_rpy(cls, xyz: Sequence[float], rpy: Sequence[float]) -> "Pose":
        """Roll, pitch and yaw in radians about the fixed x, y and z axes, as in URDF."""
        (sr, cr), (sp, cp), (sy, cy) = ((math.sin(a / 2), math.cos(a / 2)) for a in rpy)
        x, y, z = map(float, xyz)
        return cls((x, y, z), _product((0, 0, sy, cy), _product((0, sp, 0, cp), (sr, 0, 0, cr))))

    @classmethod
    def from_quaternion(cls, xyz: Sequence[float], xyzw: Sequence[float]) -> "Pose":
        """Scales the quaternion to unit length."""
        norm = math.hypot(*xyzw)
        x, y, z = map(float, xyz)
        qx, qy, qz, qw = (value / norm for value in xyzw)
        return cls((x, y, z), (qx, qy, qz, qw))

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Pose":
        """From a 4x4 or 3x4 matrix whose rotation may be a little off, as in a text file."""
        (xx, xy, xz, x), (yx, yy, yz, y), (zx, zy, zz, z) = matrix[:3].tolist()
        # Each row is the quaternion times one of its own parts; the largest is the most exact.
        rows = (
            (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
            (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
            (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
            (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
        )
        return cls.from_quaternion((x, y, z), rows[max(range(4), key=lambda i: rows[i][i])])

    def __matmul__(self, other: "Pose") -> "Pose":
        x, y, z = _rotate(self.rotation, other.translation)
        dx, dy, dz = self.translation
        return Pose((x + dx, y + dy, z + dz), _product(self.rotation, other.rotation))

    def inverse(self) -> "Pose":
        qx, qy, qz, qw = self.rotation
        back = (-qx, -qy, -qz, qw)
        x, y, z = _rotate(back, self.translation)
        return Pose((-x, -y, -z), back)

    @property
    def rotation_matrix(self) -> Array:
        return self.matrix[:3, :3].copy()

    @property
    def matrix(self) -> Array:
        (x, y, z, w), (dx, dy, dz) = self.rotation, self.translation
        return np.array(
            [
                (w * w + x * x - y * y - z * z, 2 * (x * y - z * w), 2 * (x * z + y * w), dx),
                (2 * (x * y + z * w), w * w - x * x + y * y - z * z, 2 * (y * z - x * w), dy),
                (2 * (x * z - y * w), 2 * (y * z + x * w), w * w - x * x - y * y + z * z, dz),
                (0.0, 0.0, 0.0, 1.0),
            ]
        )

    def apply(self, points: Array) -> Array:
        """Moves points of shape (..., 3) into the outer frame."""
        return points @ self.rotation_matrix.T + self.translation

    def distance(self, other: "Pose") -> tuple[float, float]:
        """How far apart two poses are, in metres and in radians."""
        x, y, z, w = _product(self.inverse().rotation, other.rotation)
        angle = 2 * math.atan2(math.hypot(x, y, z), abs(w))
        return math.dist(self.translation, other.translation), angle

    def towards(self, other: "Pose", share: float) -> "Pose":
        """Interpolates along a straight line and the shortest arc, as tf2 does."""
        cosine = sum(a * b for a, b in zip(self.rotation, other.rotation, strict=True))
        angle = math.acos(min(abs(cosine), 1.0))
        ours, theirs = 1 - share, share
        if angle > 1e-6:
            ours, theirs = math.sin(ours * angle), math.sin(theirs * angle)
        theirs = -theirs if cosine < 0 else theirs
        return Pose.from_quaternion(
            [a + (b - a) * share for a, b in zip(self.translation, other.translation, strict=True)],
            [a * ours + b * theirs for a, b in zip(self.rotation, other.rotation, strict=True)],
        )


def _product(first: Quaternion, second: Quaternion) -> Quaternion:
    ax, ay, az, aw = first
    bx, by, bz, bw = second
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def _rotate(rotation: Quaternion, vector: Vector) -> Vector:
    qx, qy, qz, qw = rotation
    x, y, z, _ = _product(_product(rotation, (*vector, 0.0)), (-qx, -qy, -qz, qw))
    return x, y, z
