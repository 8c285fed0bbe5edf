"""Rectangles on the ground, as rows of x, y, yaw, length and width."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

X, Y, YAW, LENGTH, WIDTH = range(5)

_SAMPLES = 120
"""The most points that score a rectangle's yaw. It bounds the cost for large segments."""
_CORNERS = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2


def corners(footprints: Array, bottom: Array | float, top: Array | float) -> Array:
    """(..., 8, 3): round the underside, then round the top."""
    x, y, yaw, length, width = np.moveaxis(footprints, -1, 0)[..., None]
    along, across = length * _CORNERS[:, 0], width * _CORNERS[:, 1]
    found = np.empty((*footprints.shape[:-1], 2, 4, 3))
    found[..., 0] = (x + along * np.cos(yaw) - across * np.sin(yaw))[..., None, :]
    found[..., 1] = (y + along * np.sin(yaw) + across * np.cos(yaw))[..., None, :]
    found[..., 0, :, 2], found[..., 1, :, 2] = np.array([bottom, top])[..., None]
    return found.reshape(*footprints.shape[:-1], 8, 3)


@kernel
def fit(points: Array) -> Array:
    """The rectangle round points (x, y, weight) whose sides the most weight lies close to.

    A LiDAR sees two sides of a car. The rectangle of least area would lie along their diagonal.
    """
    step = len(points) // _SAMPLES + 1
    best, highest = 0.0, -1.0
    for spacing, count in ((7.5, 6), (1.5, 3)):
        middle = best
        for turn in range(-count, count):
            yaw = middle + math.radians(spacing * turn)
            closeness = _closeness(points, step, yaw)
            if closeness > highest:
                best, highest = yaw, closeness
    found = along(points, best)
    return along(points, best + math.pi / 2) if found[WIDTH] > found[LENGTH] else found


@kernel
def along(points: Array, yaw: float) -> Array:
    """The rectangle round the points whose length lies along `yaw`."""
    c, s = math.cos(yaw), math.sin(yaw)
    back, front, right, left = _extents(points, 1, c, s)
    u, v = (back + front) / 2, (right + left) / 2
    found = np.empty(5)
    found[X], found[Y], found[YAW] = c * u - s * v, s * u + c * v, yaw
    found[LENGTH], found[WIDTH] = front - back, left - right
    return found


@kernel
def fit_each(points: Array, starts: Array) -> Array:
    found = np.empty((len(starts) - 1, 5))
    for group in range(len(found)):
        rectangle = fit(points[starts[group] : starts[group + 1]])
        for k in range(5):
            found[group, k] = rectangle[k]
    return found


@kernel
def distances(footprint: Array, points: Array) -> Array:
    """How far outside the rectangle each point is; negative inside."""
    c, s = math.cos(footprint[YAW]), math.sin(footprint[YAW])
    found = np.empty(len(points))
    for i in range(len(points)):
        dx, dy = points[i, 0] - footprint[X], points[i, 1] - footprint[Y]
        u, v = abs(c * dx + s * dy), abs(c * dy - s * dx)
        found[i] = max(u - footprint[LENGTH] / 2, v - footprint[WIDTH] / 2)
    return found


@kernel
def shares(footprints: Array, margin: float, points: Array, starts: Array, own: Array) -> Array:
    """(footprints, groups): the share of each group's points within `margin` of each rectangle.

    `own` holds the groups' own rectangles.
    """
    found = np.zeros((len(footprints), len(own)))
    for group in range(len(own)):
        members = points[starts[group] : starts[group + 1]]
        radius = 0.71 * own[group, LENGTH] + 1.5 * margin
        for k in range(len(footprints)):
            dx, dy = own[group, X] - footprints[k, X], own[group, Y] - footprints[k, Y]
            reach = radius + 0.71 * max(footprints[k, LENGTH], footprints[k, WIDTH])
            if dx * dx + dy * dy <= reach * reach:
                for distance in distances(footprints[k], members):
                    found[k, group] += (distance <= margin) / len(members)
    return found


@kernel
def _extents(points: Array, step: int, c: float, s: float) -> tuple[float, float, float, float]:
    back, front, right, left = np.inf, -np.inf, np.inf, -np.inf
    for i in range(0, len(points), step):
        u, v = c * points[i, 0] + s * points[i, 1], c * points[i, 1] - s * points[i, 0]
        back, front, right, left = min(back, u), max(front, u), min(right, v), max(left, v)
    return back, front, right, left


@kernel
def _closeness(points: Array, step: int, yaw: float) -> float:
    c, s = math.cos(yaw), math.sin(yaw)
    back, front, right, left = _extents(points, step, c, s)
    total = 0.0
    for i in range(0, len(points), step):
        u, v = c * points[i, 0] + s * points[i, 1], c * points[i, 1] - s * points[i, 0]
        total += points[i, 2] / (min(u - back, front - u, v - right, left - v) + 0.15)
    return total
