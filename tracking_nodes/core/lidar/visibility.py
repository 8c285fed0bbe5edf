"""Finds the LiDAR points that are not occluded from the camera's viewpoint.

Each point shades what is behind it, out to just short of its neighbours in the LiDAR's own view.
A surface thus has no holes, whatever the beam pattern, and yet does not shade what lies beside it.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_CELL = math.radians(0.1)
"""Of the angular depth buffer. Finer cells give sharper occlusion edges, and cost more."""
_NEIGHBOUR_RADIUS = 35
"""Cells within which a neighbour is looked for."""
_SPLAT_SHARE = 0.85
"""Of the gap to a neighbour that a point occludes: over 0.5 against holes, under 1 to spare it."""
_RANGE_RATIO, _THICKNESS = 1.08, 0.15
"""Occluded is beyond this ratio of the nearest range plus these metres, which spares slopes."""


def unhidden(points: Array, camera: Array, solid: Array, planar: bool) -> Array:
    """For points (n, 3) from the LiDAR, with z along its axis and x the way the camera looks.

    Only `solid` points shade others. A planar scanner's are taken for parts of upright things.
    """
    if not len(points):
        return np.zeros(0, bool)
    azimuths, elevations, scanned = _bearings(points)
    u, v, ranges = _bearings(points - camera)
    wide = _gaps(azimuths, elevations, solid)
    tall = np.zeros_like(wide) if planar else _gaps(elevations, azimuths, solid)
    gains = (_SPLAT_SHARE * scanned / ranges).clip(max=2)
    return _unshaded(u, 0 * v if planar else v, ranges, np.hstack([wide, tall]), gains * solid)


def _bearings(points: Array) -> tuple[Array, Array, Array]:
    """Azimuth and elevation in cells, from the lowest of each; and the range."""
    x, y, z = points.T.astype(np.float32, order="C")
    level = np.sqrt(x * x + y * y)
    u, v = (angle - angle.min() for angle in (np.arctan2(y, x), np.arctan2(z, level)))
    return u / _CELL, v / _CELL, np.sqrt(level * level + z * z) + 1e-6


@kernel
def _gaps(along: Array, across: Array, solid: Array) -> Array:
    """(n, 2): how far each solid point's neighbours are, back and forth in a cone along an axis."""
    lines, width = int(along.max()) + 1, int(across.max()) + 1
    cells = np.full((lines, width), -1, np.int32)
    for i in range(len(along)):
        cells[int(along[i]), int(across[i])] = i
    gaps = np.zeros((len(along), 2))
    for i in range(len(along)):
        if not solid[i]:
            continue
        start, middle = int(along[i]), int(across[i])
        for side in range(2):
            gap, step = 0.0, 1
            while gap == 0 and step < min(_NEIGHBOUR_RADIUS, lines - start if side else start + 1):
                line, spread = start + step if side else start - step, step // 2 + 1
                for k in range(max(middle - spread, 0), min(middle + spread + 1, width)):
                    other = cells[line, k]
                    if other >= 0 and abs(along[other] - along[i]) > abs(across[other] - across[i]):
                        gap = abs(along[other] - along[i])
                step += 1
            gaps[i, side] = gap
        # Beside a miss, the beams are as far apart as on the other side.
        back, forth = gaps[i, 0] or gaps[i, 1], gaps[i, 1] or gaps[i, 0]
        gaps[i, 0], gaps[i, 1] = min(back, 2 * forth), min(forth, 2 * back)
    return gaps


@kernel
def _unshaded(u: Array, v: Array, ranges: Array, gaps: Array, gains: Array) -> Array:
    """A point shades its `gaps` (right, left, below, above) times its gain, unless that is 0."""
    width, height = int(u.max()) + 1, int(v.max()) + 1
    nearest = np.full((height, width), np.inf, np.float32)
    for i in range(len(u)):
        if gains[i] > 0:
            first, last = int(u[i] - gains[i] * gaps[i, 0]), int(u[i] + gains[i] * gaps[i, 1])
            low, high = int(v[i] - gains[i] * gaps[i, 2]), int(v[i] + gains[i] * gaps[i, 3])
            for row in range(max(low, 0), min(high + 1, height)):
                for column in range(max(first, 0), min(last + 1, width)):
                    nearest[row, column] = min(nearest[row, column], ranges[i])
    seen = np.empty(len(u), np.bool_)
    for i in range(len(u)):
        seen[i] = ranges[i] < _RANGE_RATIO * nearest[int(v[i]), int(u[i])] + _THICKNESS
    return seen
