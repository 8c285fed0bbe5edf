"""The free space that one sweep or depth image shows: which places it sees through.

Places are projected into a range image, so free space is never stored. Each bin holds the nearest
return round it, which spares outlines, thin things and ground that is seen at a flat angle.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry import matrices

UNKNOWN, SEEN_THROUGH, ON_SURFACE = range(3)

_LIDAR_BIN, _LIDAR_GAP = math.radians(0.5), 6
"""Wider than the step in azimuth, and enough of them to span the beams of a 16-beam LiDAR."""
_MARGIN_PER_METRE, _SIGMAS = 0.01, 3.0
"""A return's margin grows with range: for the error of poses, and for the sensor's noise."""
_WIDEST = 4.0
"""The tangent of the angle from a camera's axis, beyond which its view is cut off."""
_BLOCK = 512
"""Places that are projected at once, so that the compiler can vectorise within the cache."""
_F = np.float32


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
    """Metres, up to which a return shows a surface. Absence shows from twice as far."""

    @classmethod
    def lidar(cls, reach: float) -> "SensorModel":
        return cls(True, _LIDAR_BIN, _LIDAR_GAP, 0.0, reach)


class RangeView(NamedTuple):
    ranges: Array
    """(rows, columns), 0 where nothing is known."""
    corner: tuple[int, int]
    """The first bin's column and row."""
    model: SensorModel
    fixed_from_sensor: Array
    sensor_from_fixed: Array

    @classmethod
    def of(cls, points: Array, model: SensorModel, fixed_from_sensor: Array) -> "RangeView":
        """From points (n, 3) in the sensor's frame."""
        nearest, corner = _nearest(points, model.spherical, model.bin)
        ranges = _between_returns(_widened(nearest, model.spherical), model.gap)
        return cls(ranges, corner, model, fixed_from_sensor, matrices.inverse(fixed_from_sensor))

    def compare(self, places: Array, fixed_from_places: Array, margin: float) -> Array:
        """`UNKNOWN`, `SEEN_THROUGH` or `ON_SURFACE` for each float32 row that begins with x, y, z.

        A return within `margin` metres of a place, and more with range, is that place's own.
        """
        pose = (self.sensor_from_fixed @ fixed_from_places).astype(np.float32)
        spherical, size, _, noise, reach = self.model
        return _compare(
            places, pose, self.ranges, *self.corner, spherical, size, noise, reach, margin
        )


@kernel
def _project(places: Array, pose: Array, spherical: bool, size: float, found: Array) -> None:
    """Fills the rows of `found` with each place's column, row and range: 0 outside a view."""
    xs, ys, zs = found[0], found[1], found[2]
    (a, b, c, d), (e, f, g, h), (j, k, m, n) = pose[0], pose[1], pose[2]
    for i in range(len(places)):
        xs[i], ys[i], zs[i] = places[i, 0], places[i, 1], places[i, 2]
    per_radian, one, widest = _F(1 / size), _F(1), _F(_WIDEST)
    for i in range(len(places)):
        x, y, z = xs[i], ys[i], zs[i]
        x, y, z = a * x + b * y + c * z + d, e * x + f * y + g * z + h, j * x + k * y + m * z + n
        if spherical:
            distance = math.sqrt(x * x + y * y + z * z) + _F(1e-6)
            # Rises with the azimuth from 0 to 4, as the angle does, at a fifth of the cost.
            turn = x / (abs(x) + abs(y) + _F(1e-9))
            u, v = (one - turn if y >= 0 else _F(3) + turn) * _F(math.pi / 2), z / distance + one
        else:
            distance, u, v = z, x / z + widest, y / z + widest
        inside = (distance < np.inf) & (spherical | (max(abs(x), abs(y)) < widest * z))
        xs[i], ys[i] = u * per_radian if inside else _F(0), v * per_radian if inside else _F(0)
        zs[i] = distance if inside else _F(0)


@kernel
def _nearest(points: Array, spherical: bool, size: float) -> tuple[Array, tuple[int, int]]:
    """The least range in each bin that the points span, or infinity; and the first bin."""
    found, pose = np.empty((3, len(points)), np.float32), np.zeros((3, 4), np.float32)
    pose[0, 0] = pose[1, 1] = pose[2, 2] = 1
    _project(points, pose, spherical, size, found)
    us, vs, distances = found[0], found[1], found[2]
    left, top, right, bottom = 1 << 30, 1 << 30, 0, 0
    for i in range(len(points)):
        u, v, inside = int(us[i]), int(vs[i]), distances[i] > 0
        left, top = min(left, u if inside else 1 << 30), min(top, v if inside else 1 << 30)
        right, bottom = max(right, u), max(bottom, v)
    if spherical:
        left, right = 0, round(math.tau / size) - 1
    nearest = np.empty((max(bottom - top, 0) + 1, max(right - left, 0) + 1), np.float32)
    nearest.fill(np.inf)
    for i in range(len(points)):
        if distances[i] > 0:
            row, column = np.uint32(int(vs[i]) - top), np.uint32(min(int(us[i]), right) - left)
            nearest[row, column] = min(nearest[row, column], distances[i])
    return nearest, (left, top)


@kernel
def _widened(nearest: Array, wraps: bool) -> Array:
    """The least of each bin and those to its left and right."""
    widened, last = np.empty_like(nearest), nearest.shape[1] - 1
    for row in range(len(nearest)):
        bins, least = nearest[row], widened[row]
        for u in range(last - 1):
            least[u + 1] = min(bins[u], bins[u + 1], bins[u + 2])
        least[0] = min(bins[last if wraps else 0], bins[0], bins[min(1, last)])
        least[last] = min(bins[max(last - 1, 0)], bins[last], bins[0 if wraps else last])
    return widened


@kernel
def _between_returns(nearest: Array, gap: int) -> Array:
    """The least of each bin's return and the next ones above and below; 0 without those two."""
    rows, columns = nearest.shape
    ranges = nearest.copy()
    for first, step in ((0, 1), (rows - 1, -1)):
        last, age = np.zeros(columns, np.float32), np.zeros(columns, np.int32)
        for count in range(rows):
            own, least = nearest[first + step * count], ranges[first + step * count]
            for u in range(columns):
                least[u] = min(least[u], last[u] if age[u] < gap else _F(0))
                found = own[u] < np.inf
                last[u] = own[u] if found else last[u]
                age[u] = 0 if found else age[u] + 1
    return ranges


@kernel
def _compare(
    places: Array,
    pose: Array,
    ranges: Array,
    left: int,
    top: int,
    spherical: bool,
    size: float,
    noise: float,
    reach: float,
    margin: float,
) -> Array:
    verdicts, found = np.empty(len(places), np.uint8), np.empty((3, _BLOCK), np.float32)
    (rows, columns), flat = ranges.shape, ranges.ravel()
    us, vs, distances = found[0], found[1], found[2]
    bins, returns = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.float32)
    least, growth, spread = _F(margin), _F(_MARGIN_PER_METRE), _F(_SIGMAS * noise)
    for start in range(0, len(places), _BLOCK):
        block = verdicts[start : start + _BLOCK]
        _project(places[start : start + _BLOCK], pose, spherical, size, found)
        for i in range(len(block)):
            u, v = np.int32(us[i]) - left, np.int32(vs[i]) - top
            inside = (u >= 0) & (u < columns) & (v >= 0) & (v < rows)
            bins[i], distances[i] = (v * columns + u, distances[i]) if inside else (0, _F(0))
        for i in range(len(block)):
            returns[i] = flat[bins[i]]
        for i in range(len(block)):
            distance, measured = distances[i], returns[i]
            slack = least + distance * (growth + spread * distance)
            known = (distance > 0) & (measured > 0) & (distance < _F(2 * reach))
            through = measured > distance + slack
            on = (measured > distance - slack) & (distance < _F(reach))
            block[i] = known * (SEEN_THROUGH if through else ON_SURFACE if on else UNKNOWN)
    return verdicts
