"""The hot loops of `Grids`: drawing a scan, and matching one from many poses.

Lengths are in cells, from the corner of the table of tiles. Tile 0 is empty, and stays so.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_TILE_BITS = 5
TILE = 1 << _TILE_BITS
"""Cells along a tile, the unit of copy-on-write. Smaller ones copy less, but need more table."""
UNKNOWN, EVEN = 0, 64
"""A cell's level is `EVEN` plus 20 times its log odds. Above `EVEN` it is occupied."""
LOWEST, HIGHEST = EVEN - 30, EVEN + 60
"""Levels are clamped, so that two hits draw new furniture and twelve misses clear the old."""
X, Y, FACING_X, FACING_Y, HITS = range(5)
"""A cell's spot: the mean of its hits from its centre, and of their normals, times `UNIT`."""
UNIT = 120.0
"""Fixed-point scale of a spot, so that -1 to 1 fits a signed byte."""


def _table(probability: float) -> Array:
    """From a cell's level to its next one."""
    levels = np.arange(256)
    levels[UNKNOWN] = EVEN
    step = round(20 * math.log(probability / (1 - probability)))
    return (levels + step).clip(LOWEST, HIGHEST).astype(np.uint8)


_AFTER_HIT, _AFTER_MISS = _table(0.72), _table(0.44)
"""The inverse sensor model. A hit outweighs about four misses, so grazing rays spare walls."""
_MOST_HITS = 30
"""The length of a spot's running mean. More smooths noise, but more updates round to zero."""
_MIN_NORMAL_COSINE = 0.5
"""The cosine between normals that may belong to one surface."""
_AROUND = np.array(sorted(np.ndindex(25, 25), key=lambda at: math.dist(at, (12, 12)))) - 12
"""Neighbouring cells, the nearest first."""
_ITERATIONS = 25
"""The most Gauss-Newton steps of a match, shared by all widths of the loss."""


@kernel
def draw(
    table: Array,
    levels: Array,
    spots: Array,
    owned: Array,
    spare: Array,
    rays: Array,
    hits: int,
    pose: Array,
    origin: Array,
    clears: bool,
) -> int:
    """The first `hits` of `rays` are surfaces, and the others met nothing.

    `pose` is x, y, and the cosine and sine of the heading in cells a metre. A tile that is not
    `owned` is copied to the next `spare` one before it changes. Returns how many those were.
    """
    used, scale = 0, math.hypot(pose[2], pose[3])
    from_x, from_y = _moved(pose, origin[0], origin[1])
    # Misses come before hits, so that no ray wipes out what its neighbour has just found.
    for turn in range(0 if clears else hits, hits + len(rays)):
        ray = turn if turn < hits else turn - hits
        hit, void = hits <= turn < 2 * hits, ray >= hits
        x, y = _moved(pose, float(rays[ray, 0]), float(rays[ray, 1]))
        normal_x = (pose[2] * rays[ray, 2] - pose[3] * rays[ray, 3]) / scale
        normal_y = (pose[3] * rays[ray, 2] + pose[2] * rays[ray, 3]) / scale
        steps = 1 if hit else int(max(abs(x - from_x), abs(y - from_y))) + 1
        step_x, step_y = (x - from_x) / steps, (y - from_y) / steps
        # A ray that grazes a wall runs through the wall's own cells, and must spare them.
        slope = abs(step_x * normal_x + step_y * normal_y)
        margin = 1.5 / max(slope, 0.05) if slope else 2.0
        for left in range(0 if hit else steps, -1 if hit else 0, -1):
            column, row = int(x - left * step_x), int(y - left * step_y)
            tile, cell = _find(table, column, row)
            if void and _by_a_wall(table, levels, column, row):
                break
            if not hit and left < margin and levels[tile, cell] > EVEN:
                continue
            if not owned[tile]:
                copy, used = spare[used], used + 1
                for other in range(TILE * TILE):
                    levels[copy, other] = levels[tile, other]
                    for part in range(HITS + 1):
                        spots[copy, other, part] = spots[tile, other, part]
                table[row >> _TILE_BITS, column >> _TILE_BITS], owned[copy], tile = copy, True, copy
            if hit:
                levels[tile, cell] = _AFTER_HIT[levels[tile, cell]]
                _blend(spots[tile, cell], x - column - 0.5, y - row - 0.5, normal_x, normal_y)
            else:
                levels[tile, cell] = _AFTER_MISS[levels[tile, cell]]
    return used


@kernel
def extent(rays: Array, pose: Array, origin: Array) -> tuple[int, int, int, int]:
    """The tiles that `draw` may touch: left and bottom, and one past right and top."""
    left, bottom = right, top = _moved(pose, origin[0], origin[1])
    for ray in range(len(rays)):
        x, y = _moved(pose, float(rays[ray, 0]), float(rays[ray, 1]))
        left, bottom, right, top = min(left, x), min(bottom, y), max(right, x), max(top, y)
    return (
        math.floor((left - 1) / TILE),
        math.floor((bottom - 1) / TILE),
        math.floor((right + 1) / TILE) + 1,
        math.floor((top + 1) / TILE) + 1,
    )


@kernel
def align(
    tables: Array,
    levels: Array,
    spots: Array,
    surfaces: Array,
    poses: Array,
    expected: Array,
    stiffness: Array,
    widths: Array,
    scores: Array,
    information: Array,
) -> None:
    """Moves each of `poses` to where `surfaces` fit its own table, or the only one, best.

    Gauss-Newton on distances along the normals, with a loss that narrows from `widths[0]` to
    `widths[1]`. `stiffness` pulls to `expected`, in units of one point's pull.
    """
    sums, pull = np.zeros((3, 3)), np.zeros(3)
    for one in range(len(poses)):
        table, pose, width = tables[one % len(tables)], poses[one], widths[0]
        for _ in range(_ITERATIONS):
            cos, sin = math.cos(pose[2]), math.sin(pose[2])
            reach = min(int(math.pi * (2 * width + 1) ** 2), len(_AROUND))
            sums[:], pull[:], score = 0.0, 0.0, 0.0
            for at in range(len(surfaces)):
                arm_x = cos * surfaces[at, 0] - sin * surfaces[at, 1]
                arm_y = sin * surfaces[at, 0] + cos * surfaces[at, 1]
                nx = cos * surfaces[at, 2] - sin * surfaces[at, 3]
                ny = sin * surfaces[at, 2] + cos * surfaces[at, 3]
                dx, dy = _gap(table, levels, spots, pose[0] + arm_x, pose[1] + arm_y, nx, ny, reach)
                if dx == math.inf:
                    continue
                error = dx * nx + dy * ny if nx or ny else math.sqrt(dx * dx + dy * dy)
                weight = 1 / (1 + (error / width) ** 2) ** 2
                score += weight
                slopes = nx, ny, arm_x * ny - arm_y * nx
                for i in range(3):
                    pull[i] += weight * slopes[i] * error
                    for j in range(3):
                        sums[i, j] += weight * slopes[i] * slopes[j]
            scores[one] = score
            for i in range(3):
                for j in range(3):
                    information[one, i, j] = sums[i, j]
                sums[i, i] += stiffness[i]
                pull[i] += stiffness[i] * (expected[one, i] - pose[i])
            _solve(sums, pull)
            for i in range(3):
                pose[i] += pull[i]
            moved = abs(pull[0]) + abs(pull[1]) + 100 * abs(pull[2])
            if width <= widths[1] and moved < 0.03:
                break
            if moved < 0.5 * width:
                width = max(width / 2, widths[1])


@kernel
def _gap(
    table: Array, levels: Array, spots: Array, x: float, y: float, nx: float, ny: float, reach: int
) -> tuple[float, float]:
    """From a point to the nearest surface that faces the same way; infinite if there is none."""
    column, row = math.floor(x), math.floor(y)
    for near in range(reach):
        at_x, at_y = column + _AROUND[near, 0], row + _AROUND[near, 1]
        tile, cell = _find(table, at_x, at_y)
        if levels[tile, cell] > EVEN and _faces(spots, tile, cell, nx, ny):
            break
    else:
        return math.inf, math.inf
    sum_x = sum_y = total = 0.0
    for near in range(9):
        column, row = at_x + _AROUND[near, 0], at_y + _AROUND[near, 1]
        tile, cell = _find(table, column, row)
        if levels[tile, cell] > EVEN and _faces(spots, tile, cell, nx, ny):
            dx = column + 0.5 + spots[tile, cell, X] / UNIT - x
            dy = row + 0.5 + spots[tile, cell, Y] / UNIT - y
            weight = spots[tile, cell, HITS] / (0.5 + dx * dx + dy * dy) ** 2
            sum_x, sum_y, total = sum_x + weight * dx, sum_y + weight * dy, total + weight
    return sum_x / total, sum_y / total


@kernel
def _find(table: Array, column: int, row: int) -> tuple[int, int]:
    across, up = column >> _TILE_BITS, row >> _TILE_BITS
    inside = 0 <= up < table.shape[0] and 0 <= across < table.shape[1]
    return table[up, across] if inside else 0, (row & TILE - 1) * TILE + (column & TILE - 1)


@kernel
def _by_a_wall(table: Array, levels: Array, column: int, row: int) -> bool:
    """Looking round as well keeps a ray from slipping between a wall's cells."""
    highest = 0
    for near in range(9):
        tile, cell = _find(table, column + _AROUND[near, 0], row + _AROUND[near, 1])
        highest = max(highest, levels[tile, cell])
    return highest > EVEN


@kernel
def _faces(spots: Array, tile: int, cell: int, nx: float, ny: float) -> bool:
    x, y = spots[tile, cell, FACING_X] / UNIT, spots[tile, cell, FACING_Y] / UNIT
    along = x * nx + y * ny
    return along * abs(along) >= _MIN_NORMAL_COSINE**2 * (x * x + y * y) * (nx * nx + ny * ny)


@kernel
def _moved(pose: Array, x: float, y: float) -> tuple[float, float]:
    return pose[0] + pose[2] * x - pose[3] * y, pose[1] + pose[3] * x + pose[2] * y


@kernel
def _blend(spot: Array, x: float, y: float, nx: float, ny: float) -> None:
    """The far side of a thin wall is left out."""
    if spot[FACING_X] * nx + spot[FACING_Y] * ny >= 0:
        spot[HITS] = min(spot[HITS] + 1, _MOST_HITS)
        values = x, y, nx, ny
        for part in range(HITS):
            spot[part] += round((UNIT * values[part] - spot[part]) / spot[HITS])


@kernel
def _solve(matrix: Array, vector: Array) -> None:
    """Gauss-Jordan on a positive definite 3x3. The solution replaces `vector`."""
    for pivot in range(3):
        for row in range(3):
            if row != pivot:
                factor = matrix[row, pivot] / matrix[pivot, pivot]
                vector[row] -= factor * vector[pivot]
                for column in range(3):
                    matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(3):
        vector[row] /= matrix[row, row]
