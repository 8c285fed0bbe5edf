"""The compiled loops of bundle adjustment that convert, connect and move its landmarks.

A row of `state` is a landmark's x / z, y / z and 1 / z in its origin: the first view that sees it.
Observations are sorted by landmark, and `starts` says where each landmark's begin.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.estimation.bundle_kernels import PULL


@kernel
def from_points(points: Array, origins: Array, starts: Array, views: Array) -> Array:
    state = np.zeros((len(points), 3))
    for point in range(len(points)):
        first = views[starts[point]]
        for axis in range(3):
            for row in range(3):
                offset = points[point, row] - origins[first, row, 3]
                state[point, axis] += origins[first, row, axis] * offset
        near = state[point, 2] = 1 / max(state[point, 2], 1e-6)
        state[point, 0], state[point, 1] = state[point, 0] * near, state[point, 1] * near
    return state


@kernel
def to_points(
    state: Array, variances: Array, origins: Array, starts: Array, views: Array
) -> tuple[Array, Array]:
    """The points in the world, and their spreads."""
    points, spreads = np.empty((len(state), 3)), np.empty((len(state), 3))
    for point in range(len(state)):
        first, z, sigma = views[starts[point]], 1 / state[point, 2], math.sqrt(variances[point, 2])
        x, y, dz = state[point, 0] * z, state[point, 1] * z, -z * sigma * z
        dx = (variances[point, 0] / sigma - x * sigma) * z
        dy = (variances[point, 1] / sigma - y * sigma) * z
        for row in range(3):
            a, b, c = origins[first, row, 0], origins[first, row, 1], origins[first, row, 2]
            points[point, row] = a * x + b * y + c * z + origins[first, row, 3]
            spreads[point, row] = a * dx + b * dy + c * dz
    return points, spreads


@kernel
def number_blocks(starts: Array, places: Array, count: int) -> Array:
    """An index for each pair of free views that share a landmark, and -1 for the others.

    The biases count as a last view, which sees every landmark.
    """
    slots = np.empty((count + 1, count + 1), np.int32)
    slots[:] = -1
    for place in range(count + 1):
        slots[place, place] = place
    for place in range(count):
        slots[count, place] = count + 1 + place
    used = 2 * count + 1
    for point in range(len(starts) - 1):
        for one in range(starts[point], starts[point + 1]):
            for other in range(starts[point], one):
                row, column = places[one], places[other]
                if row >= 0 and column >= 0 and slots[row, column] < 0:
                    slots[row, column] = used
                    used += 1
    return slots


@kernel
def move_points(
    state: Array, motions: Array, starts: Array, views: Array, places: Array, gains: Array
) -> None:
    """The last of `motions` is that of the biases."""
    for point in range(len(state)):
        shared = len(views) + point
        for j in range(3):
            step = -gains[shared, j, PULL]
            for i in range(6):
                step += gains[shared, j, i] * motions[-1, i]
            for one in range(starts[point], starts[point + 1]):
                place = places[views[one]]
                if place >= 0:
                    for i in range(6):
                        step += gains[one, j, i] * motions[place, i]
            state[point, j] += step
