"""A scan as points with surface normals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.laser_slam.planar import Planar

NO_BLOB = -1

_SPAN = 0.12
"""Metres of surface to either side of a point that give its normal."""
_WIDEST_GAP = 1.5
"""Metres between neighbours on one surface. Large, as rays land far apart on a grazed wall."""
_MAX_LINE_RESIDUAL = 0.025
"""Metres, RMS, for a point to get a normal. It must exceed range noise, yet exclude corners."""
_DEGENERATE_SHARE, _MAX_NOISE_COMPONENT = 0.1, 0.3
"""If under this share of the normals lie along an axis, components under this are zeroed."""


class OrientedScan(NamedTuple):
    """In the robot's frame, at the scan's stamp."""

    surfaces: Array
    """(n, 4) float32: a point, and its normal on the scanner's side, or zeros if it has none."""
    origin: tuple[float, float]
    """Where the rays start."""
    voids: Array
    """(m, 2) float32: the ends of rays that met nothing."""
    blobs: Array | None = None
    """(n,): the id of the small thing that each point is on, as `MoverFilter` tracks them."""

    @property
    def ends(self) -> Array:
        """(n + m, 2), of all rays."""
        return np.concatenate([self.surfaces[:, :2], self.voids])

    def without(self, blobs: Sequence[int] | Array) -> "OrientedScan":
        """The rays that met these blobs still show the floor up to them."""
        if self.blobs is None or not len(blobs):
            return self
        if not (gone := (self.blobs[:, None] == blobs).any(axis=1)).any():
            return self
        voids = np.concatenate([self.voids, self.surfaces[gone, :2]])
        return OrientedScan(self.surfaces[~gone], self.origin, voids, self.blobs[~gone])

    def moved(self, other_from_base: Planar) -> "OrientedScan":
        points, normals = self.surfaces[:, :2], self.surfaces[:, 2:]
        surfaces = np.hstack([other_from_base.apply(points), normals @ other_from_base.rotation.T])
        return OrientedScan(
            surfaces.astype(np.float32),
            (other_from_base @ Planar(*self.origin))[:2],
            other_from_base.apply(self.voids).astype(np.float32),
        )


def oriented_scan_of(
    points: Array, origin: tuple[float, float], voids: Array, spacing: float
) -> OrientedScan:
    """`points` are in the order of their rays."""
    merged = _merge(np.ascontiguousarray(points, np.float64), spacing)
    surfaces = _with_normals(merged, *origin)
    _straighten(surfaces[:, 2:])
    return OrientedScan(surfaces, origin, voids.astype(np.float32))


def _straighten(normals: Array) -> None:
    """Noise in the normals of a blank corridor would seem to constrain the motion along it."""
    (xx, xy), (_, yy) = (normals.T @ normals).tolist()
    if (xx + yy) / 2 - math.hypot((xx - yy) / 2, xy) < _DEGENERATE_SHARE * (xx + yy):
        angle = math.atan2(2 * xy, xx - yy) / 2
        axis = np.array([-math.sin(angle), math.cos(angle)], np.float32)
        lean = normals @ axis
        normals -= np.outer(lean * (np.abs(lean) < _MAX_NOISE_COMPONENT), axis)


@kernel
def _merge(points: Array, spacing: float) -> Array:
    """Each run of points within `spacing` becomes its mean."""
    merged = np.empty((len(points), 2))
    count = first = 0
    while first < len(points):
        x, y, end = points[first, 0], points[first, 1], first + 1
        while end < len(points) and _apart(points, first, end) < spacing:
            x, y, end = x + points[end, 0], y + points[end, 1], end + 1
        merged[count, 0], merged[count, 1] = x / (end - first), y / (end - first)
        count, first = count + 1, end
    return merged[:count]


@kernel
def _with_normals(points: Array, origin_x: float, origin_y: float) -> Array:
    surfaces = np.zeros((len(points), 4), np.float32)
    for at in range(len(points)):
        first = last = at
        while first > 0 and _apart(points, at, first) < _SPAN and _joined(points, first - 1):
            first -= 1
        while last + 1 < len(points) and _apart(points, at, last) < _SPAN and _joined(points, last):
            last += 1
        x, y, roughness = _line(points, first, last)
        # At a corner or an edge, one side alone may be flat.
        if roughness > _MAX_LINE_RESIDUAL:
            before = _line(points, max(min(first, at - 2), 0), at)
            after = _line(points, at, min(max(last, at + 2), len(points) - 1))
            x, y, roughness = before if before[2] < after[2] else after
        surfaces[at, 0], surfaces[at, 1] = points[at, 0], points[at, 1]
        back_x, back_y = origin_x - points[at, 0], origin_y - points[at, 1]
        facing = (x * back_x + y * back_y) / math.hypot(back_x, back_y)
        # Points in line with their ray are on different things, one behind the other.
        if roughness <= _MAX_LINE_RESIDUAL and abs(facing) > 0.1:
            side = 1.0 if facing > 0 else -1.0
            surfaces[at, 2], surfaces[at, 3] = side * x, side * y
    return surfaces


@kernel
def _apart(points: Array, one: int, other: int) -> float:
    return math.sqrt(
        (points[one, 0] - points[other, 0]) ** 2 + (points[one, 1] - points[other, 1]) ** 2
    )


@kernel
def _joined(points: Array, at: int) -> bool:
    """Whether this point and the next may be on one surface: the gap is like one beside it."""
    gap = _apart(points, at, at + 1)
    before = _apart(points, at - 1, at) if at > 0 else 0.0
    after = _apart(points, at + 1, at + 2) if at + 2 < len(points) else 0.0
    return gap < _SPAN or gap < min(2 * max(before, after), _WIDEST_GAP)


@kernel
def _line(points: Array, first: int, last: int) -> tuple[float, float, float]:
    """The normal of the line through these points, and their scatter about it."""
    count = last - first + 1
    x = y = xx = xy = yy = 0.0
    for at in range(first, last + 1):
        if count < 3 or (at < last and not _joined(points, at)):
            return 0.0, 0.0, math.inf
        dx, dy = points[at, 0] - points[first, 0], points[at, 1] - points[first, 1]
        x, y, xx, xy, yy = x + dx, y + dy, xx + dx * dx, xy + dx * dy, yy + dy * dy
    xx, xy, yy = xx - x * x / count, xy - x * y / count, yy - y * y / count
    angle = math.atan2(2 * xy, xx - yy) / 2
    across = max((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy), 0.0)
    return -math.sin(angle), math.cos(angle), math.sqrt(across / (count - 2))
