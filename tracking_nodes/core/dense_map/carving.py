"""Space carving: a voxel that a view sees through held something that moves.

Voxels are projected into the view's range image, so the cost follows the surface and free space is
never stored. Each bin holds the nearest return round it, which spares outlines, thin things and
ground that is seen at a flat angle.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.dense_map.voxels import MOST_SCORE
from tracking_nodes.core.geometry import matrices

_MISS = 3
"""What being seen through takes off a score, to which being seen adds 1."""
_MARGIN, _MARGIN_PER_METRE, _SIGMAS = 0.08, 0.01, 3.0
"""Within which a return is the voxel's own: for the error of poses, and for the sensor's noise."""
_WIDEST = 4.0
"""The tangent of the angle from a camera's axis, beyond which its view is cut off."""


class SensorModel(NamedTuple):
    spherical: bool
    """A LiDAR's azimuth and elevation, rather than a pinhole that looks along z."""
    bin: float
    """Radians."""
    gap: int
    """The most bins between the returns above and below a place, for that to count as seen."""
    noise: float
    """One sigma of a range, over its square."""
    reach: float
    """Metres, up to which returns are mapped."""


class RangeView(NamedTuple):
    ranges: Array
    """(rows, columns), 0 where nothing is known."""
    corner: Array
    """The first bin's column and row."""
    model: SensorModel
    odom_from_sensor: Array

    @classmethod
    def of(cls, points: Array, model: SensorModel, odom_from_sensor: Array) -> "RangeView":
        """From points (n, 3) in the sensor's frame."""
        nearest, corner = _nearest(points, model.spherical, model.bin)
        nearest = cv2.erode(nearest, np.ones((1, 3), np.uint8))
        return cls(_between_returns(nearest, model.gap), corner, model, odom_from_sensor)

    def carve(self, voxels: Array, odom_from_voxels: Array) -> None:
        """Changes the scores of the voxels that it sees, or sees through."""
        pose, model = matrices.inverse(self.odom_from_sensor) @ odom_from_voxels, self.model
        camera = model.spherical, model.bin, model.noise, model.reach
        _vote(voxels, pose.astype(np.float32), self.ranges, self.corner, *camera)


@kernel
def _project(
    x: float, y: float, z: float, spherical: bool, per_radian: float
) -> tuple[int, int, float]:
    """Column, row and range. The range is 0 outside a camera's view."""
    if not spherical:
        if max(abs(x), abs(y)) >= _WIDEST * z:
            return 0, 0, 0.0
        scale = per_radian / z
        return int(x * scale + _WIDEST * per_radian), int(y * scale + _WIDEST * per_radian), z
    distance = math.sqrt(x * x + y * y + z * z) + 1e-6
    # Rises with the azimuth from 0 to 4, as the angle does, at a fifth of the cost.
    turn = x / (abs(x) + abs(y) + 1e-9)
    turn = 1 - turn if y >= 0 else 3 + turn
    return int(turn * math.pi / 2 * per_radian), int((z / distance + 1) * per_radian), distance


@kernel
def _nearest(points: Array, spherical: bool, size: float) -> tuple[Array, Array]:
    bins, distances = np.empty((len(points), 2), np.int32), np.empty(len(points), np.float32)
    left, top, right, bottom = 1 << 30, 1 << 30, 0, 0
    for i in range(len(points)):
        u, v, distance = _project(points[i, 0], points[i, 1], points[i, 2], spherical, 1 / size)
        bins[i, 0], bins[i, 1], distances[i] = u, v, distance
        if distance > 0:
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    nearest = np.empty((max(bottom - top, 0) + 1, max(right - left, 0) + 1), np.float32)
    nearest.fill(np.inf)
    for i in range(len(points)):
        if distances[i] > 0:
            row, column = bins[i, 1] - top, bins[i, 0] - left
            nearest[row, column] = min(nearest[row, column], distances[i])
    corner = np.empty(2, np.int64)
    corner[0], corner[1] = left, top
    return nearest, corner


@kernel
def _between_returns(nearest: Array, gap: int) -> Array:
    """The least of each bin's return and the next ones above and below; 0 without those two."""
    rows, columns = nearest.shape
    ranges = nearest.copy()
    for first, step in ((0, 1), (rows - 1, -1)):
        last, age = np.zeros(columns, np.float32), np.zeros(columns, np.int32)
        for count in range(rows):
            row = first + step * count
            for u in range(columns):
                ranges[row, u] = min(ranges[row, u], last[u] if age[u] < gap else np.float32(0))
                found = nearest[row, u] < np.inf
                last[u] = nearest[row, u] if found else last[u]
                age[u] = 0 if found else age[u] + 1
    return ranges


@kernel
def _vote(
    voxels: Array,
    pose: Array,
    ranges: Array,
    corner: Array,
    spherical: bool,
    size: float,
    noise: float,
    reach: float,
) -> None:
    rows, columns = ranges.shape
    for one in voxels:
        x = pose[0, 0] * one.x + pose[0, 1] * one.y + pose[0, 2] * one.z + pose[0, 3]
        y = pose[1, 0] * one.x + pose[1, 1] * one.y + pose[1, 2] * one.z + pose[1, 3]
        z = pose[2, 0] * one.x + pose[2, 1] * one.y + pose[2, 2] * one.z + pose[2, 3]
        # Twice the reach, since a thing can be seen to be absent from further than it is mapped.
        if x * x + y * y + z * z > 4 * reach * reach:
            continue
        u, v, distance = _project(x, y, z, spherical, 1 / size)
        u, v = u - corner[0], v - corner[1]
        if distance <= 0 or not (0 <= u < columns and 0 <= v < rows):
            continue
        margin = _MARGIN + distance * (_MARGIN_PER_METRE + _SIGMAS * noise * distance)
        if ranges[v, u] > distance + margin:
            one.score = max(one.score - _MISS, -MOST_SCORE)
        elif spherical and ranges[v, u] > max(distance - margin, 0) and distance < reach:
            # A LiDAR seldom hits a voxel twice, so a return beside it confirms it.
            one.score = min(one.score + 1, MOST_SCORE)
