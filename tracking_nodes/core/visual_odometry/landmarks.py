"""The table of a local map's landmarks, and the compiled loops over it."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

LANDMARK = np.dtype(
    [
        ("id", "i8"),
        ("point", "f8", 3),
        ("spread", "f8", 3),
        # The keyframe, and the pixel in it, whose patch is searched for.
        ("anchor", "i8"),
        ("pixel", "f8", 2),
        # The distance at which it would be a feature of the finest level, or at first less.
        ("reach", "f8"),
        ("descriptor", "u1", 32),
        ("seen", "i4"),
        ("missed", "i4"),
    ],
    align=True,
)

Camera = tuple[float, float, float, float]
"""fx, fy, cx and cy."""
Vector = tuple[float, float, float]


@kernel
def find(landmarks: Array, ids: Array) -> tuple[Array, Array]:
    """Which of `ids` exist, and the rows of those. It is fastest for ids that rise."""
    alive, rows = np.zeros(len(ids), np.bool_), np.empty(len(ids), np.int64)
    count = row = 0
    for index, wanted in enumerate(ids):
        if index and wanted < ids[index - 1]:
            row = 0
        while row < len(landmarks) and landmarks[row].id < wanted:
            row += 1
        if row < len(landmarks) and landmarks[row].id == wanted:
            alive[index], rows[count] = True, row
            count += 1
    return alive, rows[:count]


@kernel
def geometry(landmarks: Array, rows: Array) -> tuple[Array, Array]:
    """The points and the spreads of some rows. NumPy is slow to pick from a table's fields."""
    points, spreads = np.empty((len(rows), 3)), np.empty((len(rows), 3))
    for index, row in enumerate(rows):
        for axis in range(3):
            points[index, axis] = landmarks[row].point[axis]
            spreads[index, axis] = landmarks[row].spread[axis]
    return points, spreads


@kernel
def _moved(poses: Array, at: int, vector: Array, weight: float) -> Vector:
    """`weight` is 1 for a point, and 0 for a direction."""
    m, x, y, z = poses, vector[0], vector[1], vector[2]
    return (
        m[at, 0, 0] * x + m[at, 0, 1] * y + m[at, 0, 2] * z + m[at, 0, 3] * weight,
        m[at, 1, 0] * x + m[at, 1, 1] * y + m[at, 1, 2] * z + m[at, 1, 3] * weight,
        m[at, 2, 0] * x + m[at, 2, 1] * y + m[at, 2, 2] * z + m[at, 2, 3] * weight,
    )


@kernel
def project(
    landmarks: Array, rows: Array, camera: Camera, view_from_world: Array
) -> tuple[Array, Array, Array]:
    """Pixels, NaN behind the camera; depths; and how far each spread reaches in the picture."""
    (fx, fy, cx, cy), poses = camera, view_from_world.reshape(1, 4, 4)
    pixels, depths, reaches = np.empty((len(rows), 2)), np.empty(len(rows)), np.empty(len(rows))
    for index, row in enumerate(rows):
        x, y, depths[index] = _moved(poses, 0, landmarks[row].point, 1.0)
        sx, sy, sz = _moved(poses, 0, landmarks[row].spread, 0.0)
        near = 1 / depths[index] if depths[index] > 1e-9 else np.nan
        x, y = x * near, y * near
        pixels[index, 0], pixels[index, 1] = fx * x + cx, fy * y + cy
        reach = fx * near * math.sqrt((sx - x * sz) ** 2 + (sy - y * sz) ** 2)
        reaches[index] = reach if near > 0 else np.inf
    return pixels, depths, reaches


@kernel
def warps(
    landmarks: Array,
    rows: Array,
    camera: Camera,
    sources_from_world: Array,
    world_from_target: Array,
) -> tuple[Array, Array]:
    """Source pixels per target pixel, for patches that face their source; and the ratios of area.

    A landmark's source is its anchor's number, modulo the number of sources.
    """
    found, areas = np.empty((len(rows), 2, 2)), np.empty(len(rows))
    between = np.zeros((len(sources_from_world), 4, 3))
    for slot in range(len(between)):
        for column in range(4):
            for row in range(3):
                for inner in range(4):
                    part = sources_from_world[slot, row, inner] * world_from_target[inner, column]
                    between[slot, column, row] += part
    for index, row in enumerate(rows):
        slot = int(np.uint32(landmarks[row].anchor) % np.uint32(len(between)))
        x, y, z = _moved(sources_from_world, slot, landmarks[row].point, 1.0)
        rx, ry, rz = x - between[slot, 3, 0], y - between[slot, 3, 1], z - between[slot, 3, 2]
        depth = between[slot, 2, 0] * rx + between[slot, 2, 1] * ry + between[slot, 2, 2] * rz
        near, facing = 1 / z, 1 / (rx * x + ry * y + rz * z)
        for axis in range(2):
            ax, ay, az = between[slot, axis, 0], between[slot, axis, 1], between[slot, axis, 2]
            slide = (ax * x + ay * y + az * z) * facing
            sx, sy, sz = ax - rx * slide, ay - ry * slide, az - rz * slide
            zoom = depth * near / camera[axis]
            found[index, 0, axis] = camera[0] * zoom * (sx - x * near * sz)
            found[index, 1, axis] = camera[1] * zoom * (sy - y * near * sz)
        areas[index] = (
            found[index, 0, 0] * found[index, 1, 1] - found[index, 0, 1] * found[index, 1, 0]
        )
    return found, areas


@kernel
def keep_count(landmarks: Array, found: Array, missed: Array, moved: Array) -> Array:
    """Landmarks earn trust by being found. Gives the rows of those that mostly fail."""
    for row in found:
        landmarks[row].seen, landmarks[row].missed = min(landmarks[row].seen + 1, 30), 0
    for row in missed:
        landmarks[row].missed += 1
    for row in moved:
        landmarks[row].missed += 3
        landmarks[row].seen //= 2
    failed, count = np.empty(len(landmarks), np.int64), 0
    for row in range(len(landmarks)):
        failed[count] = row
        count += landmarks[row].missed > 2 + 3 * landmarks[row].seen
    return failed[:count]
