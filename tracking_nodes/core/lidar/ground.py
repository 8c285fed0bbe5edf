"""The height of the ground round a LiDAR, on slopes too, without being told its mount.

A plane through the lowest points nearby gives a start. From there each sector of a polar grid is
followed outward, and a cell's lowest point is ground if it continues what was last accepted.
"""

import math
from functools import cache

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_SECTORS = 180
"""Of 2 degrees each. Narrower ones follow the ground better, but more of their cells are empty."""
_RINGS_PER_ROOT = 10.0
"""Ring n starts at (n / this) squared metres: 0.2 m wide at 1 m, and 1 m wide at 25 m."""
_MAX_SLOPE = 0.4
"""Rise over run, or 22 degrees. With more, the ground climbs the sides of objects."""
_STEP = 0.06
"""Metres of rise that are always allowed, for noise and rough ground."""
_MAX_BEND = 0.2
"""Rise over run: the largest sudden change of slope."""
_OBSTACLE_HEIGHT = 0.3
"""Metres above a cell's lowest point from which the cell holds an obstacle, and is no seed."""
_MAX_GROUND_Z = 0.4
"""Metres above the sensor. Not 0, since a cloud may come in a frame that is on the ground."""
_TRIALS = 100
"""RANSAC draws for the first plane: ample while a good half of the seeds are ground."""
_INLIER_DISTANCE = 0.06
"""Metres from the first plane. It covers noise and rough ground, but not a kerb."""
_ROUNDS = (np.outer((1, -1), np.arange(-1, _SECTORS * 5 // 4)) % _SECTORS).astype(np.uint32)
"""The sectors in a turn and a quarter, each way."""
_F = np.float32


def ground_levels(points: Array, reach: float, plane: Array | None = None) -> Array | None:
    """The ground's z under points (n, 3) from the sensor, NaN beyond `reach`; None without any.

    `plane` is the one to start from, if that is known: a, b and c of z = a x + b y + c.
    """
    rings = int(_RINGS_PER_ROOT * math.sqrt(reach)) + 2
    cells = _polar_cells(points, reach)
    lowest, tall = _lowest(points, cells, rings)
    plane = _first_plane(lowest, tall) if plane is None else plane
    return None if plane is None else _under(points, cells, _follow(lowest, tall, plane))


def _first_plane(lowest: Array, tall: Array) -> Array | None:
    """z = a x + b y + c through the most of each sector's nearest flat cells, with few below it."""
    flat = ~tall & (lowest[..., 2] < _MAX_GROUND_Z)
    seeds = lowest.reshape(-1, 3).compress((flat & (flat.cumsum(axis=0) <= 12)).ravel(), axis=0)
    if len(seeds) < 20:
        return None
    seeds = seeds[:: len(seeds) // 400 + 1].astype(float)
    on = seeds[_consensus(seeds, _draws(len(seeds)))]
    if not len(on):
        return None
    rows = np.column_stack([on[:, :2], np.ones(len(on))])
    return np.linalg.solve(rows.T @ rows, rows.T @ on[:, 2])


@cache
def _draws(seeds: int) -> Array:
    return np.random.default_rng(0).integers(seeds, size=(_TRIALS, 3))


@kernel
def _consensus(seeds: Array, draws: Array) -> Array:
    """RANSAC: which seeds are on the best plane through a draw of three. None if none is ground."""
    best, most = (0.0, 0.0, np.inf), -len(seeds) - 1
    for i, j, k in draws:
        x, y, z = seeds[i]
        ux, uy, uz = seeds[j, 0] - x, seeds[j, 1] - y, seeds[j, 2] - z
        vx, vy, vz = seeds[k, 0] - x, seeds[k, 1] - y, seeds[k, 2] - z
        area = ux * vy - uy * vx
        a, b = (uz * vy - vz * uy) / area, (vz * ux - uz * vx) / area
        c, score = z - a * x - b * y, 0
        if not (abs(area) > 0.01 and _length(a, b) < _MAX_SLOPE and c < _MAX_GROUND_Z):
            continue
        for n in range(len(seeds)):
            height = seeds[n, 2] - a * seeds[n, 0] - b * seeds[n, 1] - c
            score += int(abs(height) < _INLIER_DISTANCE) - int(height < -_OBSTACLE_HEIGHT)
        if score > most:
            best, most = (a, b, c), score
    (a, b, c), on = best, np.empty(len(seeds), np.bool_)
    for n in range(len(seeds)):
        on[n] = abs(seeds[n, 2] - a * seeds[n, 0] - b * seeds[n, 1] - c) < _INLIER_DISTANCE
    return on


@kernel
def polar(points: Array, sectors: int) -> tuple[Array, Array]:
    """Each point's sector, counted from a bearing of -pi, and its distance from the z axis."""
    found, (xs, ys) = np.empty(len(points), np.uint32), np.empty((2, len(points)), np.float32)
    for i in range(len(points)):
        xs[i], ys[i] = points[i, 0], points[i, 1]
    for i in range(len(points)):
        turn = _bearing(xs[i], ys[i]) * _F(sectors / math.tau) + _F(sectors / 2)
        found[i] = np.int32(min(turn, _F(sectors - 1)) if turn > 0 else _F(0))
        xs[i] = math.sqrt(xs[i] * xs[i] + ys[i] * ys[i])
    return found, xs


@kernel
def _polar_cells(points: Array, reach: float) -> Array:
    """Each point's cell, or -1."""
    (sectors, radii), cells = polar(points, _SECTORS), np.empty(len(points), np.int32)
    for i in range(len(points)):
        ring = np.int32(_F(_RINGS_PER_ROOT) * math.sqrt(min(radii[i], _F(reach))))
        cells[i] = ring * _SECTORS + np.int32(sectors[i]) if radii[i] < _F(reach) else -1
    return cells


@kernel
def _lowest(points: Array, cells: Array, rings: int) -> tuple[Array, Array]:
    """Each cell's lowest point, and whether something stands on that."""
    lowest = np.full((rings * _SECTORS, 3), np.inf, np.float32)
    for i in range(len(points)):
        cell, z = np.uint32(cells[i]), points[i, 2]
        if cells[i] >= 0 and z < lowest[cell, 2]:
            lowest[cell, 0], lowest[cell, 1], lowest[cell, 2] = points[i, 0], points[i, 1], z
    tall = np.zeros(rings * _SECTORS, np.bool_)
    for i in range(len(points)):
        cell = np.uint32(cells[i])
        if cells[i] >= 0 and _F(_OBSTACLE_HEIGHT) < points[i, 2] - lowest[cell, 2] < _F(2):
            tall[cell] = True
    return lowest.reshape(rings, _SECTORS, 3), tall.reshape(rings, _SECTORS)


@kernel
def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel
def _bearing(x: np.float32, y: np.float32) -> np.float32:
    """atan2 to a quarter of a degree, in float32 so that it vectorises."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), _F(1e-9))
    angle = ratio * (_F(math.pi / 4) + _F(0.273) * (_F(1) - ratio))
    angle = _F(math.pi / 2) - angle if abs(y) > abs(x) else angle
    angle = _F(math.pi) - angle if x < 0 else angle
    return -angle if y < 0 else angle


@kernel
def _follow(lowest: Array, tall: Array, plane: Array) -> Array:
    """The ground's plane in each cell that has a point, as a, b and c of z = a x + b y + c."""
    rings = len(lowest)
    planes = np.empty((rings, _SECTORS, 3))
    onward = _onward_slopes(lowest, tall, plane)
    cosines, sines = np.empty(_SECTORS), np.empty(_SECTORS)
    # For each sector, relative to the first plane: where ground was last seen, its height there,
    # its slope outward, and the radius and height from which the next slope is measured.
    state = np.zeros((_SECTORS, 6))
    for s in range(_SECTORS):
        angle = ((s + 0.5) / _SECTORS - 0.5) * math.tau
        cosines[s], sines[s] = math.cos(angle), math.sin(angle)
    for ring in range(rings):
        middle = ((ring + 0.5) / _RINGS_PER_ROOT) ** 2
        for s in range(_SECTORS):
            x, y, z = lowest[ring, s, 0], lowest[ring, s, 1], lowest[ring, s, 2]
            if z < np.inf:
                height = z - (plane[0] * x + plane[1] * y + plane[2])
                _continue(state, s, x, y, height, tall[ring, s], onward[ring, s])
        _share(state, middle, cosines, sines)
        for s in range(_SECTORS):
            if lowest[ring, s, 2] == np.inf:
                continue
            seen = _length(state[s, 0], state[s, 1])
            level = state[s, 2] + state[s, 3] * min(middle - seen, 3.0)
            planes[ring, s, 0] = plane[0] + state[s, 3] * cosines[s]
            planes[ring, s, 1] = plane[1] + state[s, 3] * sines[s]
            planes[ring, s, 2] = plane[2] + level - state[s, 3] * middle
    return planes.reshape(-1, 3)


@kernel
def _onward_slopes(lowest: Array, tall: Array, plane: Array) -> Array:
    """From each cell to the sector's next, over the first plane; -1 if that is tall or none."""
    slopes = np.full(tall.shape, -1.0)
    for s in range(_SECTORS):
        outer_radius, outer_height = 0.0, 0.0
        for ring in range(len(lowest) - 1, -1, -1):
            x, y, z = lowest[ring, s, 0], lowest[ring, s, 1], lowest[ring, s, 2]
            if z < np.inf:
                radius, height = _length(x, y), z - plane[0] * x - plane[1] * y
                if outer_radius > radius + 0.5:
                    slopes[ring, s] = (outer_height - height) / (outer_radius - radius)
                outer_radius, outer_height = 0.0 if tall[ring, s] else radius, height
    return slopes


@kernel
def _continue(
    state: Array, s: int, x: float, y: float, height: float, tall: bool, onward: float
) -> None:
    """Takes a cell's lowest point as the sector's ground, if it can be."""
    radius, seen = _length(x, y), _length(state[s, 0], state[s, 1])
    gap = _length(x - state[s, 0], y - state[s, 1])
    rise = height - state[s, 2] - state[s, 3] * min(radius - seen, 3.0)
    # The foot of a wall or a car may be ground, but its side must not be climbed.
    above = _STEP + (0.0 if tall or seen == 0 else min(_MAX_BEND * gap, 0.12 + 0.01 * radius))
    # Between sparse beams a slope rises further than that. It shows by going on.
    if not tall and seen > 0 and (height - state[s, 2]) / gap - 0.02 < onward < _MAX_SLOPE:
        above = _STEP + _MAX_BEND * gap
    below = 0.25 + min(_MAX_BEND * gap, 1.5)
    if rise > above or rise < -below:
        return
    if seen == 0:
        state[s, 4], state[s, 5] = radius, height
    elif radius - state[s, 4] > 1.0:
        slope = (height - state[s, 5]) / (radius - state[s, 4])
        state[s, 3] = min(max((state[s, 3] + slope) / 2, -_MAX_SLOPE), _MAX_SLOPE)
        state[s, 4], state[s, 5] = radius, height
    state[s, 0], state[s, 1], state[s, 2] = x, y, height


@kernel
def _share(state: Array, radius: float, cosines: Array, sines: Array) -> None:
    """A sector in shadow takes over from a neighbour that saw ground much nearer to it."""
    for way in _ROUNDS:
        for step in range(1, len(way)):
            s, other = way[step], way[step - 1]
            if state[s, 0] == state[other, 0] and state[s, 1] == state[other, 1]:
                continue
            x, y = radius * cosines[s], radius * sines[s]
            own = _length(x - state[s, 0], y - state[s, 1])
            if _length(x - state[other, 0], y - state[other, 1]) < 0.5 * own - 0.3:
                for k in range(6):
                    state[s, k] = state[other, k]


@kernel
def _under(points: Array, cells: Array, planes: Array) -> Array:
    levels = np.full(len(points), np.nan, np.float32)
    for i in range(len(points)):
        if cells[i] >= 0:
            cell = np.uint32(cells[i])
            a, b, c = planes[cell, 0], planes[cell, 1], planes[cell, 2]
            levels[i] = a * points[i, 0] + b * points[i, 1] + c
    return levels
