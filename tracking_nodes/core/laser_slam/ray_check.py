"""Casts a scan's rays through a finished map, and counts where they bear it out or contradict it.

It counts patches of the map rather than rays. Rays that meet the same door or the same person are
one piece of evidence, however near the robot stands.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.planar import Planar

OCCUPIED_THRESHOLD = 65
"""Percent occupancy from which a cell is a wall, as map_server's usual 0.65."""
START, END, NORMAL, STRAIGHT = range(4)
"""The columns of `rays_of`."""

_PATCH = 0.3
"""Metres along a patch: about the width of a person's legs, and a third of a door."""
_ON_WALL = 0.1
"""Metres from a wall within which a ray ends on it: the errors of the pose and of the map."""
_BEYOND = 0.3
"""Metres that a ray must end behind a wall to have passed through it, and not into its face."""
_MIN_INCIDENCE = 0.2
"""The least cosine of incidence that is assumed, which bounds the margin of a grazing ray."""
_MOST_RAYS = 180
"""Rays that are cast. More fall on the same patches."""
_WALL_LENGTH, _WALL_ROUGHNESS = 0.8, 0.05
"""Metres. A surface in the scan that is this long and this straight is not a person."""
_JUMP_BOTH_WAYS, _JUMP_ONE_WAY = 4, 8
"""Patches of wall that appear or vanish in a jump. Real logs reach one fewer, at most."""
_SECTORS = 180
"""Of bearing, when two scans are compared. Each is wider than a scanner's step."""
_CLUTTER_WEIGHT = 0.25
"""Of a conflict, for something small in free space. It is probably a person."""
_KINDS = 5
_HIT, _THROUGH, _STRAY, _CLUTTER, _UNMAPPED = range(_KINDS)


class RayCounts(NamedTuple):
    """Patches of the map, by what the rays found there."""

    hits: int = 0
    """A ray ended on a wall."""
    through: int = 0
    """A ray passed through a wall."""
    stray: int = 0
    """A ray ended in free space, on something like a wall."""
    clutter: int = 0
    """A ray ended in free space, on something small."""
    unmapped: int = 0
    """A ray ended where the map knows nothing."""
    across: int = 0
    """Those of `hits` that face across the others, and so fix the place along a corridor."""

    @property
    def total(self) -> int:
        return sum(self[:_KINDS])

    @property
    def wall_conflicts(self) -> int:
        """Those that people cannot cause."""
        return self.through + self.stray

    @property
    def conflicts(self) -> float:
        return self.wall_conflicts + _CLUTTER_WEIGHT * self.clutter


def rays_of(scan: OrientedScan) -> Array:
    """(n, 4) complex: each ray's `START`, `END`, the `NORMAL` there, and 1 if `STRAIGHT`."""
    return _rays(scan.surfaces, *map(float, scan.origin))


def cast(cells: Array, resolution: float, grid_from_base: Planar, rays: Array) -> RayCounts:
    """`cells` are those of an occupancy grid whose corner is the origin."""
    return RayCounts(*_cast(cells, rays, *map(float, (resolution, *grid_from_base))).tolist())


def mapped(cells: Array, resolution: float, grid_from_base: Planar, scan: OrientedScan) -> Array:
    """Which points the map could hold: those that are seen from a side that it knows."""
    return _mapped(cells, scan.surfaces, *map(float, (resolution, *grid_from_base, *scan.origin)))


def jumped(before: OrientedScan, step: Planar, after: OrientedScan) -> bool:
    """Whether walls have come or gone between two scans, which odometry puts `step` apart."""
    come, gone = (
        _intrusions(seen.surfaces, other.surfaces, *map(float, (*pose, *seen.origin)))
        for seen, pose, other in ((before, step, after), (after, step.inverse(), before))
    )
    return come + gone >= (_JUMP_BOTH_WAYS if come and gone else _JUMP_ONE_WAY)


def warm_up() -> None:
    nothing = OrientedScan(np.zeros((0, 4), np.float32), (0.0, 0.0), np.zeros((0, 2), np.float32))
    cast(np.zeros((2, 2), np.int8), 1.0, Planar(), rays_of(nothing))
    mapped(np.zeros((2, 2), np.int8), 1.0, Planar(), nothing)
    jumped(nothing, Planar(), nothing)


@kernel
def _rays(surfaces: Array, origin_x: float, origin_y: float) -> Array:
    step = len(surfaces) // _MOST_RAYS + 1
    rays = np.empty(((len(surfaces) + step - 1) // step, 4), np.complex128)
    for ray in range(len(rays)):
        at = ray * step
        rays[ray, END] = complex(surfaces[at, 0], surfaces[at, 1])
        rays[ray, NORMAL] = complex(surfaces[at, 2], surfaces[at, 3])
        rays[ray, START] = complex(origin_x, origin_y)
        rays[ray, STRAIGHT] = 1.0 if _on_a_line(surfaces, at) else 0.0
    return rays


@kernel
def _cast(cells: Array, rays: Array, resolution: float, x: float, y: float, yaw: float) -> Array:
    """Places are complex numbers, in cells."""
    turn, shift = complex(math.cos(yaw), math.sin(yaw)), complex(x, y)
    counts, patches = np.zeros(_KINDS + 1, np.int64), np.empty((_KINDS, len(rays)), np.int64)
    facing = 0j
    for ray in rays:
        start, end = (
            (shift + turn * ray[START]) / resolution,
            (shift + turn * ray[END]) / resolution,
        )
        normal = turn * ray[NORMAL]
        kind, place = _trace(cells, resolution, start, end, normal)
        if kind == _CLUTTER and ray[STRAIGHT].real:
            kind = _STRAY
        place *= resolution / _PATCH
        patch = (math.floor(place.real) << 32) + math.floor(place.imag)
        for earlier in range(counts[kind] - 1, -1, -1):
            if patches[kind, earlier] == patch:
                break
        else:
            patches[kind, counts[kind]] = patch
            counts[kind] += 1
            if kind == _HIT:
                facing += normal * normal
    # Squaring doubles the angles, so opposite walls add up and walls at right angles cancel.
    counts[_KINDS] = round((counts[_HIT] - _length(facing)) / 2)
    return counts


@kernel
def _mapped(
    cells: Array,
    surfaces: Array,
    resolution: float,
    x: float,
    y: float,
    yaw: float,
    origin_x: float,
    origin_y: float,
) -> Array:
    turn, known = complex(math.cos(yaw), math.sin(yaw)), np.zeros(len(surfaces), np.bool_)
    for at in range(len(surfaces)):
        point = complex(surfaces[at, 0], surfaces[at, 1])
        back = complex(origin_x, origin_y) - point
        before = point + back * min(_BEYOND / _length(back), 1.0)
        place = (complex(x, y) + turn * before) / resolution
        known[at] = 0 <= _cell(cells, place.real, place.imag) < OCCUPIED_THRESHOLD
    return known


@kernel
def _intrusions(
    seen: Array, other: Array, x: float, y: float, yaw: float, origin_x: float, origin_y: float
) -> int:
    """Patches of wall in `other` that stand where the rays of `seen` passed freely."""
    origin, ranges = complex(origin_x, origin_y), np.full(_SECTORS, np.inf)
    for at in range(len(seen)):
        ray = complex(seen[at, 0], seen[at, 1]) - origin
        sector = _sector(ray)
        ranges[sector] = min(ranges[sector], _length(ray))
    turn, count, last = complex(math.cos(yaw), math.sin(yaw)), 0, complex(1e9, 0)
    for at in range(len(other)):
        ray = complex(x, y) + turn * complex(other[at, 0], other[at, 1]) - origin
        if _length(ray - last) >= _PATCH:
            last, sector = ray, _sector(ray)
            free = min(ranges[sector - 1], ranges[sector], ranges[(sector + 1) % _SECTORS])
            if _length(ray) + _BEYOND < free < np.inf and _on_a_line(other, at):
                count += 1
    return count


@kernel
def _sector(ray: complex) -> int:
    return int((math.atan2(ray.imag, ray.real) / (2 * math.pi) + 1) * _SECTORS) % _SECTORS


@kernel
def _length(ray: complex) -> float:
    """Several times faster than `abs`, which guards against overflow."""
    return math.sqrt(ray.real**2 + ray.imag**2)


@kernel
def _trace(
    cells: Array, resolution: float, start: complex, end: complex, normal: complex
) -> tuple[int, complex]:
    """What one ray found, and where."""
    length = _length(end - start)
    step = (end - start) * (1 / max(length, 1e-9))
    # A ray that grazes the surface it ends on runs through that surface's own cells.
    incidence = max(abs((step * normal.conjugate()).real), _MIN_INCIDENCE) if normal else 1.0
    margin, reach = _BEYOND / resolution, max(round(_ON_WALL / resolution), 1)
    for along in range(int(length - margin / incidence)):
        place = start + along * step
        # Both sides must be shut too: a ray may clip a corner or a chair's leg by a small error.
        if (
            _cell(cells, place.real, place.imag) >= OCCUPIED_THRESHOLD
            and _blocked(cells, place + 1j * reach * step, step, int(margin))
            and _blocked(cells, place - 1j * reach * step, step, int(margin))
        ):
            return _THROUGH, place
    known = True
    for up in range(-reach, reach + 1):
        for across in range(-reach, reach + 1):
            value = _cell(cells, end.real + across, end.imag + up)
            if value >= OCCUPIED_THRESHOLD:
                return _HIT, end
            known &= value >= 0
    return _CLUTTER if known else _UNMAPPED, end


@kernel
def _blocked(cells: Array, middle: complex, step: complex, steps: int) -> bool:
    for along in range(-steps, steps + 1):
        place = middle + along * step
        if _cell(cells, place.real, place.imag) >= OCCUPIED_THRESHOLD:
            return True
    return False


@kernel
def _on_a_line(surfaces: Array, at: int) -> bool:
    """Whether a point and its neighbours in the scan lie on a line as long as a wall."""
    x, y, normal_x, normal_y = surfaces[at, 0], surfaces[at, 1], surfaces[at, 2], surfaces[at, 3]
    length = 0.0
    for way in (-1, 1):
        other, extent = at + way, 0.0
        while 0 <= other < len(surfaces) and length + extent < _WALL_LENGTH:
            dx, dy = surfaces[other, 0] - x, surfaces[other, 1] - y
            if abs(dx * normal_x + dy * normal_y) > _WALL_ROUGHNESS:
                break
            other, extent = other + way, abs(dx * normal_y - dy * normal_x)
        length += extent
    return length >= _WALL_LENGTH


@kernel
def _cell(cells: Array, x: float, y: float) -> int:
    inside = 0 <= y < cells.shape[0] and 0 <= x < cells.shape[1]
    return cells[int(y), int(x)] if inside else -1
