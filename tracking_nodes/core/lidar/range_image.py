"""Range images of a sweep: a fine one that shows free space, and a coarse one for projective ICP.

The latter serves the checks of a rig, so it assumes nothing: not which way is up, not the unit of
the ranges, and no odometry. Lengths are shares of the sweep's median range.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lidar.sweep import Sweep

_ROWS, _COLUMNS = 57, 192
"""Cells of about 2° each way, which a LiDAR of 16 beams fills."""
_NARROW, _DENSE = 1000, 3
"""A sweep that fills fewer cells, with more points for each, gets cells of half the size."""
_MOST_POINTS = 5000
"""Of a sweep. They give most cells a point or two."""
_MOST_MATCHED = 800
"""Surfels that ICP moves. Its time is proportional to them."""
_FEWEST = 30
"""Surfels, below which a sweep shows nothing."""
_SAME_SURFACE = 0.05
"""The share by which the ranges of points that are averaged in a cell may differ."""
_GAP = 3
"""Cells within which a neighbour is sought."""
_BEND = 0.35
"""The sine of the angle by which a neighbour may leave a surfel's plane. More is a corner."""
_ALIKE = 0.8
"""The least cosine between the normals of two surfels that ICP pairs."""
_SHIFTS = 20
"""Columns, either way, that are searched for the turn before ICP starts."""
_WIDEST, _NARROWEST, _NARROWING = 0.15, 0.012, 0.65
"""The robust kernel's first and last width, and its factor in each iteration."""
_ITERATIONS, _CONVERGED = 20, 2e-4
"""Of ICP, and its last step in radians and shares of the median range."""
_STEADY = (0.01 / 0.5) ** 2
"""The weight of the prior on that turn rate: a surfel's noise over 0.5 rad/s, squared."""
_LEAST_OVERLAP = 0.5
"""The mean weight of the surfels that have a partner."""
_RIVAL, _DISTINCT = 0.02, 0.025
"""Another solution, so far off, must overlap less by this much. A corridor has several."""
_LEAST_HOLD, _LEAST_FINE_HOLD = 0.9, 1.8
"""Surfels' worth of constraint on the weakest direction. A blank corridor has less. The second is
for a scan in small cells, whose normals are noisier."""
_STANDSTILL = 3.0
"""Times that, for under half of the longest guess. Legs that follow the robot look like rest."""
_FINE_ROWS, _FINE_COLUMNS = 228, 720
"""Cells of about 0.5° each way, for `least_ranges`."""
_RING_GAP = 6
"""Cells within which the next ring is sought, up and down: 3°, for a LiDAR of 16 beams."""
_BEYOND = 0.15, 0.01
"""Metres, and the share of the range, by which the rays round a point must pass it."""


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


def range_image(sweep: Sweep, like: RangeImage | None = None) -> RangeImage | None:
    """None if the sweep has too few points. With `like`, its cells have the size of that one's."""
    times = np.zeros(0, np.float32) if sweep.times is None else sweep.times

    def project(zoom: int) -> tuple[Array, Array, Array, float]:
        return _project(sweep.points, times, 1 if sweep.planar else zoom * _ROWS, zoom * _COLUMNS)

    cells, points, moments, size = project(like.cells.shape[1] // _COLUMNS if like else 1)
    if not like and len(points) < min(_NARROW, len(sweep.points) / _DENSE):
        cells, points, moments, size = project(2)
    if len(points) < _FEWEST:
        return None
    return RangeImage(cells, points, _normals(cells, points), moments - moments.mean(), size)


def register(before: RangeImage, after: RangeImage, guesses: Sequence[Array]) -> Array | None:
    """`before_from_after` (4, 4), from the best of some guesses at its translation.

    None if the sweeps do not match, or if the scene does not show all of the motion.
    """
    if before.cells.shape != after.cells.shape:
        return None
    source = after.points * (after.size / before.size)
    moved = source, after.normals, after.times
    tries = [_icp(*before[:3], *moved, one / before.size) for one in guesses]
    pose, overlap, hold = max(tries, key=lambda found: found[1])
    rivals = (other for other, share, _ in tries if share > overlap - _RIVAL)
    if any(math.dist(other[:3, 3], pose[:3, 3]) > _DISTINCT for other in rivals):
        return None
    least = _LEAST_FINE_HOLD if before.cells.shape == (1, 2 * _COLUMNS) else _LEAST_HOLD
    if math.hypot(*pose[:3, 3]) * before.size < max(math.hypot(*one) for one in guesses) / 2:
        least *= _STANDSTILL
    if not (overlap > _LEAST_OVERLAP and np.linalg.eigvalsh(hold)[0] > least):
        return None
    pose[:3, 3] *= before.size
    return pose


def warm_up() -> None:
    points = np.random.default_rng(0).normal(0, 1, (2 * _FEWEST, 3)).astype(np.float32)
    image = range_image(Sweep(points, None, planar=False))
    assert image
    register(image, image, [np.zeros(3)])
    seen_through(least_ranges(points), np.ones((1, 3)))


@kernel
def _cell(x: float, y: float, z: float, reach: float, rows: int, columns: int) -> tuple[int, int]:
    """By the sine of the elevation, and a measure of the bearing that needs no arctangent."""
    quarter = y / (abs(x) + abs(y) + 1e-20)
    bearing = 1 + quarter if x >= 0 else 3 - quarter
    row = int((z / (reach + 1e-20) + 1) * rows / 2)
    return min(max(row, 0), rows - 1), min(max(int(bearing * columns / 4), 0), columns - 1)


@kernel
def least_ranges(points: Array) -> Array:
    """(rows, columns): the least squared range in each direction, or infinity."""
    squares = np.full((_FINE_ROWS, _FINE_COLUMNS), np.inf, np.float32)
    for i in range(len(points)):
        x, y, z = float(points[i, 0]), float(points[i, 1]), float(points[i, 2])
        square = x * x + y * y + z * z
        row, column = _cell(x, y, z, math.sqrt(square), _FINE_ROWS, _FINE_COLUMNS)
        squares[row, column] = min(squares[row, column], square)
    return squares


@kernel
def seen_through(squares: Array, points: Array) -> int:
    """How many points have a ring above and a ring below, whose returns all lie beyond them."""
    count = 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        reach = math.sqrt(x * x + y * y + z * z)
        row, column = _cell(x, y, z, reach, _FINE_ROWS, _FINE_COLUMNS)
        least, sides = _nearest_in_row(squares, row, column), 0
        for step in (-1, 1):
            for gap in range(1, _RING_GAP + 1):
                found = _nearest_in_row(
                    squares, min(max(row + step * gap, 0), _FINE_ROWS - 1), column
                )
                if found < np.inf:
                    least, sides = min(least, found), sides + 1
                    break
        count += sides == 2 and math.sqrt(least) > reach * (1 + _BEYOND[1]) + _BEYOND[0]
    return count


@kernel
def _nearest_in_row(squares: Array, row: int, column: int) -> float:
    cells = squares[row]
    return float(min(cells[column - 1], cells[column], cells[(column + 1) % _FINE_COLUMNS]))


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
        elif k >= 0 and abs(reach - sums[k, 4]) < _SAME_SURFACE * reach:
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


@kernel
def _yaw(cells: Array, target: Array, source: Array, shift: Array) -> float:
    """The turn about the sensor's z axis after which the most ranges are alike."""
    scores, step = np.zeros(2 * _SHIFTS + 1), math.tau / _COLUMNS
    for i in range(len(scores)):
        cosine, sine = math.cos((i - _SHIFTS) * step), math.sin((i - _SHIFTS) * step)
        for k in range(0, len(source), len(source) // 64 + 1):
            x = cosine * source[k, 0] - sine * source[k, 1] + shift[0]
            y, z = sine * source[k, 0] + cosine * source[k, 1] + shift[1], source[k, 2] + shift[2]
            square = x * x + y * y + z * z
            j = cells[_cell(x, y, z, math.sqrt(square), *cells.shape)]
            if j >= 0:
                other = target[j, 0] ** 2 + target[j, 1] ** 2 + target[j, 2] ** 2
                scores[i] += 1 / (1 + ((square - other) / (_SAME_SURFACE * (square + other))) ** 2)
    return float(scores.argmax() - _SHIFTS) * step


@kernel
def _eliminate(system: Array, count: int) -> None:
    """Gauss-Jordan on the first `count` unknowns, in place. The matrix is positive definite."""
    for i in range(count):
        for row in range(len(system)):
            if row != i:
                share = system[row, i] / system[i, i]
                for column in range(system.shape[1]):
                    system[row, column] -= share * system[i, column]


@kernel
def _turn(pose: Array, axis: int, angle: float) -> None:
    cosine, sine, a, b = math.cos(angle), math.sin(angle), (axis + 1) % 3, (axis + 2) % 3
    for column in range(4):
        first, second = pose[a, column], pose[b, column]
        pose[a, column] = cosine * first - sine * second
        pose[b, column] = sine * first + cosine * second


@kernel
def _icp(
    cells: Array,
    target: Array,
    normals: Array,
    source: Array,
    own: Array,
    times: Array,
    shift: Array,
) -> tuple[Array, float, Array]:
    """Point-to-plane. Gives the pose, the overlap, and the information on the translation.

    A seventh unknown is the change of the turn rate about z, which skews the two sweeps apart.
    The information multiplies the normals of the two sweeps, so that their noise adds none.
    """
    pose, width, overlap, skew = np.eye(4), _WIDEST, 0.0, 0.0
    _turn(pose, 2, _yaw(cells, target, source, shift))
    for axis in range(3):
        pose[axis, 3] = shift[axis]
    smooth = [k for k in range(len(own)) if own[k, 0] != 0 or own[k, 1] != 0 or own[k, 2] != 0]
    chosen = smooth[:: len(smooth) // _MOST_MATCHED + 1]
    system, hold, row = np.empty((7, 8)), np.zeros((3, 3)), np.empty(8)
    moved, turned = np.empty(3), np.empty(3)
    for _ in range(_ITERATIONS):
        system[:], hold[:], overlap, partners = 0.0, 0.0, 0.0, 0
        for k in chosen:
            angle = skew * times[k]
            x, y = source[k, 0] - angle * source[k, 1], source[k, 1] + angle * source[k, 0]
            for a in range(3):
                u, v, w = pose[a, 0], pose[a, 1], pose[a, 2]
                moved[a] = u * x + v * y + w * source[k, 2] + pose[a, 3]
                turned[a] = u * own[k, 0] + v * own[k, 1] + w * own[k, 2]
            x, y, z = moved[0], moved[1], moved[2]
            j = cells[_cell(x, y, z, math.sqrt(x * x + y * y + z * z), *cells.shape)]
            if j < 0:
                continue
            u, v, w = normals[j, 0], normals[j, 1], normals[j, 2]
            partners += u != 0 or v != 0 or w != 0
            if u * turned[0] + v * turned[1] + w * turned[2] < _ALIKE:
                continue
            miss = u * (target[j, 0] - x) + v * (target[j, 1] - y) + w * (target[j, 2] - z)
            weight = 1 / (1 + (miss / width) ** 2) ** 2
            overlap += weight
            row[0], row[1], row[2] = y * w - z * v, z * u - x * w, x * v - y * u
            row[3], row[4], row[5], row[6], row[7] = u, v, w, row[2] * times[k], miss
            for a in range(7):
                for b in range(8):
                    system[a, b] += weight * row[a] * row[b]
            for a in range(3):
                for b in range(3):
                    hold[a, b] += weight * (row[3 + a] * turned[b] + row[3 + b] * turned[a]) / 2
        overlap /= max(partners, _FEWEST)
        for a in range(6):
            system[a, a] += 0.01
        system[6, 6] += _STEADY
        system[6, 7] -= _STEADY * skew
        _eliminate(system, 7)
        skew += system[6, 7] / system[6, 6]
        longest = 0.0
        for a in range(6):
            step = system[a, 7] / system[a, a]
            longest = max(longest, abs(step))
            if a < 3:
                _turn(pose, a, step)
            else:
                pose[a - 3, 3] += step
        if longest < _CONVERGED and width == _NARROWEST:
            break
        width = max(min(width, max(width * _NARROWING, 3 * longest)), _NARROWEST)
    if len(cells) == 1:
        hold[2, 2] = len(source)
    return pose, overlap, hold
