"""Which of a LiDAR's points the camera sees too. From its other place, it sees round nothing.

Each point shades what is behind it, out to just short of its neighbours in the LiDAR's own view.
A surface thus has no holes, whatever the beam pattern, and yet does not shade what lies beside it.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_CELL = math.radians(0.1)
_FARTHEST = 35
"""Cells within which a neighbour is looked for."""
_SHORT_OF = 0.85
_BEHIND, _THICKNESS = 1.08, 0.15


def unhidden(points: Array, camera: Array, solid: Array, planar: bool) -> Array:
    """For points (n, 3) from the LiDAR, with z along its axis and x the way the camera looks.

    Only `solid` points shade others. A planar scanner's are taken for parts of upright things.
    """
    if not len(points):
        return np.zeros(0, bool)
    scanned, scanned_ranges = _bearings(points)
    viewed, ranges = _bearings(points - camera)
    gaps = _gaps(scanned, planar) * (_SHORT_OF * scanned_ranges / ranges).clip(max=2)[:, None]
    if planar:
        viewed[:, 1] = 0
    return _unshaded(viewed, ranges, gaps, solid)


def _bearings(points: Array) -> tuple[Array, Array]:
    """Azimuth and elevation in cells, from the lowest of each; and the range."""
    x, y, z = points.T.astype(np.float32, order="C")
    level = np.sqrt(x * x + y * y)
    angles = np.arctan2(y, x), np.arctan2(z, level)
    cells = np.column_stack([(angle - angle.min()) / _CELL for angle in angles])
    return cells.astype(float), np.sqrt(level * level + z * z).clip(1e-6).astype(float)


@kernel
def _gaps(places: Array, planar: bool) -> Array:
    """(n, 4): how far each point's neighbours are to the right, left, below and above."""
    width, height = int(places[:, 0].max()) + 1, int(places[:, 1].max()) + 1
    grid = np.full((height, width), -1, np.int32)
    for i in range(len(places)):
        grid[int(places[i, 1]), int(places[i, 0])] = i
    turned = grid.T.copy()
    gaps = np.zeros((len(places), 4))
    for i in range(len(places)):
        for axis in range(1 if planar else 2):
            cells = turned if axis == 0 else grid
            lower, upper = _gap(cells, places, i, axis, -1), _gap(cells, places, i, axis, 1)
            # Beside a miss, the beams are as far apart as on the other side.
            gaps[i, 2 * axis] = min(lower, 2 * upper) if lower and upper else max(lower, upper)
            gaps[i, 2 * axis + 1] = min(upper, 2 * lower) if lower and upper else max(lower, upper)
    return gaps


@kernel
def _gap(cells: Array, places: Array, i: int, axis: int, way: int) -> float:
    """To the nearest point in a cone along one axis, which is the first of `cells`; else 0."""
    along, across = int(places[i, axis]), int(places[i, 1 - axis])
    for step in range(1, _FARTHEST):
        line = along + way * step
        if not 0 <= line < len(cells):
            break
        for k in range(max(across - step // 2 - 1, 0), min(across + step // 2 + 2, cells.shape[1])):
            other = cells[line, k]
            if other >= 0:
                gap = abs(places[other, axis] - places[i, axis])
                if gap > abs(places[other, 1 - axis] - places[i, 1 - axis]):
                    return gap
    return 0.0


@kernel
def _unshaded(places: Array, ranges: Array, gaps: Array, solid: Array) -> Array:
    width, height = int(places[:, 0].max()) + 1, int(places[:, 1].max()) + 1
    nearest = np.full((height, width), np.inf, np.float32)
    for i in range(len(places)):
        if solid[i]:
            u, v = places[i, 0], places[i, 1]
            for row in range(max(int(v - gaps[i, 2]), 0), min(int(v + gaps[i, 3]) + 1, height)):
                for k in range(max(int(u - gaps[i, 0]), 0), min(int(u + gaps[i, 1]) + 1, width)):
                    nearest[row, k] = min(nearest[row, k], ranges[i])
    seen = np.empty(len(places), np.bool_)
    for i in range(len(places)):
        seen[i] = ranges[i] < _BEHIND * nearest[int(places[i, 1]), int(places[i, 0])] + _THICKNESS
    return seen
