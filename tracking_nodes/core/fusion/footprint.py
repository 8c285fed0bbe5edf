"""Rectangles on the ground, as rows of x, y, yaw, length and width."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

X, Y, YAW, LENGTH, WIDTH = range(5)

_SAMPLES = 120
"""The most points that score a rectangle's yaw. It bounds the cost for large segments."""
_YAWS = np.radians(1.5 * np.arange(-33, 33))
"""Those that `fit` may try: every fifth in a quarter turn, and then those round the best."""
_COSINES, _SINES = np.cos(_YAWS).astype(np.float32), np.sin(_YAWS).astype(np.float32)
_CORNERS = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2


def corners(footprints: Array, bottom: Array | float, top: Array | float) -> Array:
    """(..., 8, 3): round the underside, then round the top."""
    table = np.empty((*footprints.shape[:-1], 7))
    table[..., :5], table[..., 5], table[..., 6] = footprints, bottom, top
    return _corners(table.reshape(-1, 7)).reshape(*footprints.shape[:-1], 8, 3)


def radii(footprints: Array, margin: float = 0.0) -> Array:
    """Of the discs round the rectangles, each grown by `margin` on all sides."""
    return np.hypot(footprints[:, LENGTH] / 2 + margin, footprints[:, WIDTH] / 2 + margin)


@kernel
def _corners(boxes: Array) -> Array:
    found = np.empty((len(boxes), 8, 3))
    for i in range(len(boxes)):
        c, s = math.cos(boxes[i, YAW]), math.sin(boxes[i, YAW])
        for k in range(8):
            u, v = boxes[i, LENGTH] * _CORNERS[k % 4, 0], boxes[i, WIDTH] * _CORNERS[k % 4, 1]
            found[i, k, 0], found[i, k, 1] = (
                boxes[i, X] + u * c - v * s,
                boxes[i, Y] + u * s + v * c,
            )
            found[i, k, 2] = boxes[i, 5 + k // 4]
    return found


@kernel
def fit(points: Array) -> Array:
    """The rectangle round points (x, y, weight) whose sides the most weight lies close to.

    A LiDAR sees two sides of a car. The rectangle of least area would lie along their diagonal.
    """
    step = len(points) // _SAMPLES + 1
    samples = np.empty((3, (len(points) + step - 1) // step), np.float32)
    for i in range(samples.shape[1]):
        samples[0, i] = points[i * step, 0] - points[0, 0]
        samples[1, i] = points[i * step, 1] - points[0, 1]
        samples[2, i] = points[i * step, 2]
    best, highest = len(_YAWS) // 2, -1.0
    for spacing, count in ((5, 6), (1, 3)):
        middle = best
        for turn in range(middle - count * spacing, middle + count * spacing, spacing):
            closeness = _closeness(samples, _COSINES[turn], _SINES[turn])
            if closeness > highest:
                best, highest = turn, closeness
    found = along(points, _YAWS[best])
    if found[WIDTH] > found[LENGTH]:
        found[YAW] += math.pi / 2
        found[LENGTH], found[WIDTH] = found[WIDTH], found[LENGTH]
    return found


@kernel
def along(points: Array, yaw: float) -> Array:
    """The rectangle round the points whose length lies along `yaw`."""
    c, s = math.cos(yaw), math.sin(yaw)
    back, front, right, left = _extents(points, c, s)
    u, v = (back + front) / 2, (right + left) / 2
    found = np.empty(5)
    found[X], found[Y], found[YAW] = c * u - s * v, s * u + c * v, yaw
    found[LENGTH], found[WIDTH] = front - back, left - right
    return found


@kernel
def fit_each(points: Array, starts: Array, groups: Array, found: Array) -> None:
    """Fills the rows of `found` that `groups` names."""
    for group in groups:
        rectangle = fit(points[starts[group] : starts[group + 1]])
        for k in range(5):
            found[group, k] = rectangle[k]


@kernel
def distances(footprint: Array, points: Array) -> Array:
    """How far outside the rectangle each point is; negative inside."""
    c, s = math.cos(footprint[YAW]), math.sin(footprint[YAW])
    found = np.empty(len(points))
    for i in range(len(points)):
        found[i] = _outside(footprint, c, s, points[i, 0], points[i, 1])
    return found


@kernel
def shares(
    footprints: Array, first: Array, margin: float, points: Array, starts: Array, second: Array
) -> Array:
    """For pairs of a rectangle and a group of points: the share that is within `margin` of it."""
    found = np.empty(len(first))
    for pair in range(len(first)):
        one, group, count = footprints[first[pair]], second[pair], 0
        c, s = math.cos(one[YAW]), math.sin(one[YAW])
        for i in range(starts[group], starts[group + 1]):
            count += _outside(one, c, s, points[i, 0], points[i, 1]) <= margin
        found[pair] = count / (starts[group + 1] - starts[group])
    return found


@kernel
def _outside(footprint: Array, c: float, s: float, x: float, y: float) -> float:
    dx, dy = x - footprint[X], y - footprint[Y]
    u, v = abs(c * dx + s * dy), abs(c * dy - s * dx)
    return float(max(u - footprint[LENGTH] / 2, v - footprint[WIDTH] / 2))


@kernel
def _extents(points: Array, c: float, s: float) -> tuple[float, float, float, float]:
    back, front, right, left = np.inf, -np.inf, np.inf, -np.inf
    for i in range(len(points)):
        u, v = c * points[i, 0] + s * points[i, 1], c * points[i, 1] - s * points[i, 0]
        back, front, right, left = min(back, u), max(front, u), min(right, v), max(left, v)
    return back, front, right, left


@kernel
def _closeness(samples: Array, c: float, s: float) -> float:
    """`samples` has rows of x, y and weight, and its first point at the origin."""
    back = front = right = left = total = np.float32(0)
    for i in range(samples.shape[1]):
        u, v = c * samples[0, i] + s * samples[1, i], c * samples[1, i] - s * samples[0, i]
        back, front, right, left = min(back, u), max(front, u), min(right, v), max(left, v)
    for i in range(samples.shape[1]):
        u, v = c * samples[0, i] + s * samples[1, i], c * samples[1, i] - s * samples[0, i]
        total += samples[2, i] / (min(u - back, front - u, v - right, left - v) + np.float32(0.15))
    return float(total)
