"""A coarse range image of a sweep, with a surfel in each cell.

It serves the checks of a rig, so it assumes nothing: not which way is up, not the unit of
the ranges, and no odometry. Lengths are shares of the sweep's median range.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lidar.sweep import Sweep

_ROWS, COLUMNS = 57, 192
"""Cells of about 2° each way, which a LiDAR of 16 beams fills."""
_NARROW, _DENSE = 1000, 3
"""A sweep that fills fewer cells, with more points for each, gets cells of half the size."""
_MOST_POINTS = 5000
"""Of a sweep. They give most cells a point or two."""
FEWEST = 30
"""Surfels, below which a sweep shows nothing."""
SAME_SURFACE = 0.05
"""The share by which the ranges of points that are averaged in a cell may differ."""
_GAP = 3
"""Cells within which a neighbour is sought."""
_BEND = 0.35
"""The sine of the angle by which a neighbour may leave a surfel's plane. More is a corner."""


class RangeImage(NamedTuple):
    cells: Array
    """(rows, columns): each cell's index in `points`, or -1. A planar scan has one row."""
    points: Array
    """(n, 3) in the sensor's frame, as shares of `size`."""
    normals: Array
    """(n, 3), towards the sensor. Zero where the surface is not smooth."""
    times: Array
    """(n,) seconds after their mean. Zero if they are not known."""
    size: float
    """The median range."""

    def look_up(self, points: Array) -> Array:
        """The surfel in the direction of each point (n, 3), or -1."""
        return _look_up(self.cells, points)


def range_image(sweep: Sweep, like: RangeImage | None = None) -> RangeImage | None:
    """None if the sweep has too few points. With `like`, its cells have the size of that one's."""
    times = np.zeros(0, np.float32) if sweep.times is None else sweep.times

    def project(zoom: int) -> tuple[Array, Array, Array, float]:
        return _project(sweep.points, times, 1 if sweep.planar else zoom * _ROWS, zoom * COLUMNS)

    cells, points, moments, size = project(like.cells.shape[1] // COLUMNS if like else 1)
    if not like and len(points) < min(_NARROW, len(sweep.points) / _DENSE):
        cells, points, moments, size = project(2)
    if len(points) < FEWEST:
        return None
    return RangeImage(cells, points, _normals(cells, points), moments - moments.mean(), size)


@kernel
def _cell(x: float, y: float, z: float, reach: float, rows: int, columns: int) -> tuple[int, int]:
    """By the sine of the elevation, and a measure of the bearing that needs no arctangent."""
    quarter = y / (abs(x) + abs(y) + 1e-20)
    bearing = 1 + quarter if x >= 0 else 3 - quarter
    row = int((z / (reach + 1e-20) + 1) * rows / 2)
    return min(max(row, 0), rows - 1), min(max(int(bearing * columns / 4), 0), columns - 1)


@kernel
def _look_up(cells: Array, points: Array) -> Array:
    found = np.empty(len(points), np.int32)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        found[i] = cells[_cell(x, y, z, math.sqrt(x * x + y * y + z * z), *cells.shape)]
    return found


@kernel
def _project(
    points: Array, times: Array, rows: int, columns: int
) -> tuple[Array, Array, Array, float]:
    """Each cell has the mean of its points on the first surface that it meets."""
    cells, count = np.full((rows, columns), -1, np.int32), 0
    skip = len(points) // _MOST_POINTS + 1
    sums = np.empty((len(points) // skip + 1, 5))
    moments = np.zeros(len(sums))
    for i in range(len(points) // skip):
        # Evenly spaced points would all be of the same few beams.
        at = i * skip + (((i * 40503) & 65535) * skip >> 16)
        x, y, z = float(points[at, 0]), float(points[at, 1]), float(points[at, 2])
        z = z if rows > 1 else 0.0
        reach = math.sqrt(x * x + y * y + z * z)
        row, column = _cell(x, y, z, reach, rows, columns)
        k = cells[row, column]
        if k < 0 and reach > 0:
            cells[row, column] = count
            sums[count, 0], sums[count, 1], sums[count, 2] = x, y, z
            sums[count, 3], sums[count, 4] = 1, reach
            moments[count] = times[at] if len(times) else 0.0
            count += 1
        elif k >= 0 and abs(reach - sums[k, 4]) < SAME_SURFACE * reach:
            sums[k, 0], sums[k, 1], sums[k, 2] = sums[k, 0] + x, sums[k, 1] + y, sums[k, 2] + z
            sums[k, 3] += 1
    size = np.median(sums[: count : count // 100 + 1, 4]) if count else 1.0
    means = np.empty((count, 3))
    for k in range(count):
        for axis in range(3):
            means[k, axis] = sums[k, axis] / (sums[k, 3] * size)
    return cells, means, moments[:count], size


@kernel
def _neighbour(cells: Array, row: int, column: int, up: int, along: int) -> int:
    columns = cells.shape[1]
    for _ in range(_GAP):
        row, column = row + up, column + along
        column += columns if column < 0 else -columns if column >= columns else 0
        if 0 <= row < len(cells) and cells[row, column] >= 0:
            return int(cells[row, column])
    return -1


@kernel
def _between(points: Array, first: int, last: int) -> tuple[float, float, float]:
    return (
        points[last, 0] - points[first, 0],
        points[last, 1] - points[first, 1],
        points[last, 2] - points[first, 2],
    )


@kernel
def _normals(cells: Array, points: Array) -> Array:
    """Across the steps between opposite neighbours, if each of them lies on that plane."""
    normals = np.zeros_like(points)
    for row in range(len(cells)):
        for column in range(cells.shape[1]):
            k = cells[row, column]
            if k < 0:
                continue
            left, right = (
                _neighbour(cells, row, column, 0, -1),
                _neighbour(cells, row, column, 0, 1),
            )
            below, above = (
                _neighbour(cells, row, column, -1, 0),
                _neighbour(cells, row, column, 1, 0),
            )
            if left < 0 or right < 0 or (len(cells) > 1 and min(below, above) < 0):
                continue
            ax, ay, az = _between(points, left, right)
            bx, by, bz = _between(points, below, above) if len(cells) > 1 else (0.0, 0.0, 1.0)
            x, y, z = by * az - bz * ay, bz * ax - bx * az, bx * ay - by * ax
            gain = 1 / math.sqrt(x * x + y * y + z * z + 1e-30)
            for other in (left, right, below, above):
                u, v, w = _between(points, k, other if other >= 0 else k)
                if (gain * (x * u + y * v + z * w)) ** 2 > _BEND**2 * (u * u + v * v + w * w):
                    gain = 0.0
            normals[k, 0], normals[k, 1], normals[k, 2] = x * gain, y * gain, z * gain
    return normals
