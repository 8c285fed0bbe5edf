"""Point-to-plane ICP between two coarse range images, which pairs surfels by their direction.

Lengths are shares of the first sweep's median range.
"""

import math
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lidar.range_image import (
    COLUMNS,
    FEWEST,
    SAME_SURFACE,
    RangeImage,
    range_image,
)
from tracking_nodes.core.lidar.sweep import Sweep

_MOST_MATCHED = 800
"""Surfels that ICP moves. Its time is proportional to them."""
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
_YAWS = np.arange(-_SHIFTS, _SHIFTS + 1) * math.tau / COLUMNS
_TURNS = np.exp(1j * _YAWS)[:, None]


def register(before: RangeImage, after: RangeImage, guesses: Sequence[Array]) -> Array | None:
    """`before_from_after` (4, 4), from the best of some guesses at its translation.

    None if the sweeps do not match, or if the scene does not show all of the motion.
    """
    if before.cells.shape != after.cells.shape:
        return None
    source = after._replace(points=after.points * (after.size / before.size))
    tries = [_icp(before, source, one / before.size) for one in guesses]
    pose, overlap, hold = max(tries, key=lambda found: found[1])
    rivals = (other for other, share, _ in tries if share > overlap - _RIVAL)
    if any(math.dist(other[:3, 3], pose[:3, 3]) > _DISTINCT for other in rivals):
        return None
    least = _LEAST_FINE_HOLD if before.cells.shape == (1, 2 * COLUMNS) else _LEAST_HOLD
    if math.hypot(*pose[:3, 3]) * before.size < max(math.hypot(*one) for one in guesses) / 2:
        least *= _STANDSTILL
    if not (overlap > _LEAST_OVERLAP and np.linalg.eigvalsh(hold)[0] > least):
        return None
    pose[:3, 3] *= before.size
    return pose


def warm_up() -> None:
    points = np.random.default_rng(0).normal(0, 1, (2 * FEWEST, 3)).astype(np.float32)
    image = range_image(Sweep(points, None, planar=False))
    assert image
    register(image, image, [np.zeros(3)])


def _icp(target: RangeImage, source: RangeImage, shift: Array) -> tuple[Array, float, Array]:
    """The pose, the overlap, and the information on the translation.

    A seventh unknown is the change of the turn rate about z, which skews the two sweeps apart.
    """
    pose, width, skew = np.eye(4), _WIDEST, 0.0
    _turn(pose, 2, _yaw(target, source.points, shift))
    pose[:3, 3] = shift
    (smooth,) = np.nonzero(np.abs(source.normals) @ np.ones(3))
    chosen = smooth[:: len(smooth) // _MOST_MATCHED + 1]
    points, normals, times = (one.take(chosen, axis=0) for one in source[1:4])
    for _ in range(_ITERATIONS):
        moved, turned = _moved(points, normals, times, pose, skew)
        pairs = target.look_up(moved), target.points, target.normals
        system, overlap, hold = _normal_equations(*pairs, moved, turned, times, width)
        skew, longest = _step(system, pose, skew)
        if longest < _CONVERGED and width == _NARROWEST:
            break
        width = max(min(width, max(width * _NARROWING, 3 * longest)), _NARROWEST)
    if len(target.cells) == 1:
        hold[2, 2] = len(source.points)
    return pose, overlap, hold


def _yaw(target: RangeImage, source: Array, shift: Array) -> float:
    """The turn about the sensor's z axis after which the most ranges are alike."""
    x, y, z = source[:: len(source) // 64 + 1].T
    level = _TURNS * (x + 1j * y) + complex(*shift[:2])
    moved = np.empty((*level.shape, 3))
    moved[..., 0], moved[..., 1], moved[..., 2] = level.real, level.imag, z + shift[2]
    partners = target.look_up(moved.reshape(-1, 3)).reshape(level.shape)
    own, other = moved**2 @ np.ones(3), (target.points**2 @ np.ones(3))[partners]
    alike = (partners >= 0) / (1 + ((own - other) / (SAME_SURFACE * (own + other))) ** 2)
    return float(_YAWS[alike.sum(axis=1).argmax()])


@kernel
def _moved(
    points: Array, normals: Array, times: Array, pose: Array, skew: float
) -> tuple[Array, Array]:
    moved, turned = np.empty_like(points), np.empty_like(normals)
    for k in range(len(points)):
        angle = skew * times[k]
        x, y = points[k, 0] - angle * points[k, 1], points[k, 1] + angle * points[k, 0]
        for a in range(3):
            u, v, w = pose[a, 0], pose[a, 1], pose[a, 2]
            moved[k, a] = u * x + v * y + w * points[k, 2] + pose[a, 3]
            turned[k, a] = u * normals[k, 0] + v * normals[k, 1] + w * normals[k, 2]
    return moved, turned


@kernel
def _normal_equations(
    partners: Array,
    target: Array,
    normals: Array,
    moved: Array,
    turned: Array,
    times: Array,
    width: float,
) -> tuple[Array, float, Array]:
    """The system (7, 8) with its right side, the overlap, and the information on the translation.

    The information multiplies the normals of the two sweeps, so that their noise adds none.
    """
    system, hold, row = np.zeros((7, 8)), np.zeros((3, 3)), np.empty(8)
    overlap, paired = 0.0, 0
    for k, j in enumerate(partners):
        if j < 0:
            continue
        x, y, z = moved[k, 0], moved[k, 1], moved[k, 2]
        u, v, w = normals[j, 0], normals[j, 1], normals[j, 2]
        paired += u != 0 or v != 0 or w != 0
        if u * turned[k, 0] + v * turned[k, 1] + w * turned[k, 2] < _ALIKE:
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
                hold[a, b] += weight * (row[3 + a] * turned[k, b] + row[3 + b] * turned[k, a]) / 2
    return system, overlap / max(paired, FEWEST), hold


@kernel
def _step(system: Array, pose: Array, skew: float) -> tuple[float, float]:
    """Moves the pose by the damped solution. Returns the new skew, and the step's longest part."""
    for a in range(6):
        system[a, a] += 0.01
    system[6, 6] += _STEADY
    system[6, 7] -= _STEADY * skew
    _eliminate(system, 7)
    longest = 0.0
    for a in range(6):
        step = system[a, 7] / system[a, a]
        longest = max(longest, abs(step))
        if a < 3:
            _turn(pose, a, step)
        else:
            pose[a - 3, 3] += step
    return skew + system[6, 7] / system[6, 6], longest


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
