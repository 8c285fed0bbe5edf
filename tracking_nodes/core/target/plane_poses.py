"""Poses in closed form, from the corners of a parallelogram or the cone round a circle."""

from collections.abc import Iterator

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.matrices import rigid
from tracking_nodes.core.target.shape import FlatShape


def parallelogram_pose(rays: Array, shape: FlatShape) -> Array:
    """From the rays (4, 3) to its corners. The diagonals share their middle, which gives depths."""
    depths = np.abs(np.linalg.svd(rays.T * (1, -1, 1, -1))[2][-1])
    corners = rays * depths[:, None]
    centre = corners.mean(axis=0)
    axes = np.linalg.lstsq(shape.corners, corners - centre, rcond=None)[0].T
    left, stretch, right = np.linalg.svd(axes, full_matrices=False)
    x, y = (left @ right).T
    return rigid(np.column_stack([x, y, np.cross(x, y)]), centre / stretch.mean())


def circle_poses(cone: Array, radius: float) -> Iterator[Array]:
    """The two poses for a cone of rays r with r' cone r = 0. Their spin is arbitrary."""
    values, vectors = np.linalg.eigh(-cone if np.linalg.det(cone) > 0 else cone)
    low, middle, high = values
    across, along = np.sqrt(np.array([high - middle, middle - low]) / (high - low))
    for side in (across * vectors[:, 2], -across * vectors[:, 2]):
        normal = side + along * vectors[:, 0]
        centre = low * side + high * along * vectors[:, 0]
        centre *= np.sign(centre[2]) * radius / np.sqrt(-high * low)
        normal *= -np.sign(normal @ centre)
        x = np.cross((0, -1, 0) if abs(normal[1]) < 0.9 else (0, 0, 1), normal)
        x /= np.linalg.norm(x)
        yield rigid(np.column_stack([x, np.cross(normal, x), normal]), centre)


def mirrored(pose: Array) -> Array:
    """The pose that looks nearly the same: tilted the opposite way from the line of sight."""
    measure = pose[:3, 3] / np.linalg.norm(pose[:3, 3])
    return rigid(
        (np.eye(3) - 2 * np.outer(measure, measure)) @ pose[:3, :3] * (1, 1, -1), pose[:3, 3]
    )


def spun(pose: Array, angle: float) -> Array:
    """Turned about its own normal."""
    cos, sin = np.cos(angle), np.sin(angle)
    return pose @ rigid(np.array([(cos, -sin, 0), (sin, cos, 0), (0, 0, 1)]), np.zeros(3))


def tilt_of(pose: Array) -> float:
    """The angle between its normal and the line of sight."""
    facing = -pose[:3, 2] @ pose[:3, 3] / np.linalg.norm(pose[:3, 3])
    return float(np.arccos(np.clip(facing, -1, 1)))
