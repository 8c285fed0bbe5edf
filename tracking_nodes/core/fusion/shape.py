"""What a track remembers of its object's outline, and where a new outline fits onto that.

The middle of what is seen moves as a view changes, even if the object does not. Matching outlines
measures only real motion, and says along which directions it cannot tell.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_MAX_POINTS, _PROBES = 400, 60
"""Points kept of a new outline, and points matched. Both bound the cost per track."""
_FIT_LOG_LIKELIHOOD = 25.0
"""The log-likelihood of a perfect fit over none."""
_NEGLIGIBLE = 14.0
"""A place that is less likely than the best by this much of a logarithm is left out."""
_NOISE = 0.5
"""The least sigma of a match, in cells."""


@kernel
def remember(shape: Array, outline: Array, x: float, y: float, cell: float, fade: float) -> Array:
    """Rows of x, y, weight and freshness, from the anchor, which for `outline` is at x, y."""
    step = len(outline) // _MAX_POINTS + 1
    merged = np.empty((len(shape) + len(outline), 4))
    count = 0
    for i in range(0, len(outline), step):
        merged[count, 0], merged[count, 1] = outline[i, 0] - x, outline[i, 1] - y
        merged[count, 2], merged[count, 3] = outline[i, 2], 1.0
        count += 1
    left, near, columns, rows = _bounds(merged[:count], cell)
    taken = np.zeros((rows, columns), np.bool_)
    for i in range(count):
        taken[int((merged[i, 1] - near) / cell), int((merged[i, 0] - left) / cell)] = True
    for i in range(len(shape)):
        row, column = (
            math.floor((shape[i, 1] - near) / cell),
            math.floor((shape[i, 0] - left) / cell),
        )
        covered = 0 <= row < rows and 0 <= column < columns and taken[row, column]
        if not covered and shape[i, 3] > fade and count < 2 * _MAX_POINTS:
            merged[count, 0], merged[count, 1] = shape[i, 0], shape[i, 1]
            merged[count, 2], merged[count, 3] = shape[i, 2], shape[i, 3] - fade
            count += 1
    return merged[:count].copy()


@kernel
def locate(
    shape: Array,
    outline: Array,
    anchor: Array,
    uncertainty: Array,
    hint: tuple[float, float],
    cell: float,
) -> tuple[tuple[float, float], Array]:
    """The anchor's place in `outline`, and its covariance.

    It is expected at `anchor` with covariance `uncertainty`, and sought within `hint` of that.
    Both may be a filter's, which begin with x and y.
    """
    field, left, near = _field(shape, cell)
    slack = min(int(2 * math.sqrt(max(uncertainty[0, 0], uncertainty[1, 1])) / cell) + 3, 5)
    west, south = int(min(hint[0], 0) / cell) - slack, int(min(hint[1], 0) / cell) - slack
    east, north = int(max(hint[0], 0) / cell) + slack, int(max(hint[1], 0) / cell) + slack
    fits = np.zeros((north - south + 1, east - west + 1))
    total, probes = 0.0, 0
    for i in range(0, len(outline), len(outline) // _PROBES + 1):
        u = (outline[i, 0] - anchor[0] - left) / cell - east
        v = (outline[i, 1] - anchor[1] - near) / cell - north
        _add_probe(fits, field, u, v, outline[i, 2])
        total, probes = total + outline[i, 2], probes + 1
    gain = _FIT_LOG_LIKELIHOOD * probes / (probes + 3) / total

    xx, xy, yy = (
        uncertainty[0, 0] / cell**2 + 0.5,
        uncertainty[0, 1] / cell**2,
        uncertainty[1, 1] / cell**2 + 0.5,
    )
    belief = np.full(fits.shape, -np.inf)
    best_row, best_column, highest = 0, 0, -np.inf
    for row in range(fits.shape[0]):
        for column in range(fits.shape[1]):
            if gain * fits[row, column] < highest - _NEGLIGIBLE:
                continue
            dx, dy = east - column, north - row
            surprise = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)
            # Heavy tails, so that a clear fit overrules a wrong prediction.
            belief[row, column] = gain * fits[row, column] - 2.5 * math.log1p(surprise / 3)
            if belief[row, column] > highest:
                best_row, best_column, highest = row, column, belief[row, column]

    x, y, spread = 0.0, 0.0, np.zeros((2, 2))
    close, everywhere = 0.0, 0.0
    for row in range(fits.shape[0]):
        for column in range(fits.shape[1]):
            dx, dy = best_column - column, best_row - row
            exponent = gain * (fits[row, column] - fits[best_row, best_column])
            if exponent < -_NEGLIGIBLE and max(abs(dx), abs(dy)) > 1:
                continue
            chance = math.exp(exponent)
            everywhere += chance
            spread[0, 0] += chance * dx * dx
            spread[0, 1] += chance * dx * dy
            spread[1, 1] += chance * dy * dy
            if max(abs(dx), abs(dy)) <= 1:
                chance = math.exp(belief[row, column] - highest)
                close += chance
                x, y = x + chance * dx, y + chance * dy
    x = anchor[0] + (x / close + east - best_column) * cell
    y = anchor[1] + (y / close + north - best_row) * cell
    spread[0, 1] = spread[1, 0] = spread[0, 1] / everywhere * cell**2
    for axis in range(2):
        spread[axis, axis] = (spread[axis, axis] / everywhere + _NOISE**2) * cell**2
    return (x, y), spread


@kernel
def _bounds(points: Array, cell: float) -> tuple[float, float, int, int]:
    """The corner and size of a grid that holds the points with three cells to spare."""
    left, right, near, far = np.inf, -np.inf, np.inf, -np.inf
    for i in range(len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        near, far = min(near, points[i, 1]), max(far, points[i, 1])
    columns, rows = int((right - left) / cell) + 9, int((far - near) / cell) + 9
    return left - 3.5 * cell, near - 3.5 * cell, columns, rows


@kernel
def _field(shape: Array, cell: float) -> tuple[Array, float, float]:
    """From 0 to 1: how well a column at each node of a grid would fit the shape."""
    left, near, columns, rows = _bounds(shape, cell)
    field = np.zeros((rows, columns))
    heaviest = 0.0
    for i in range(len(shape)):
        heaviest = max(heaviest, shape[i, 2])
    for i in range(len(shape)):
        u, v = (shape[i, 0] - left) / cell, (shape[i, 1] - near) / cell
        peak = (0.4 + 0.6 * shape[i, 2] / heaviest) * (0.6 + 0.4 * shape[i, 3])
        for row in range(int(v) - 1, int(v) + 3):
            for column in range(int(u) - 1, int(u) + 3):
                falling = max(1 - ((column - u) ** 2 + (row - v) ** 2) / 5, 0.0)
                field[row, column] = max(field[row, column], peak * falling * falling)
    return field, left, near


@kernel
def _add_probe(fits: Array, field: Array, u: float, v: float, weight: float) -> None:
    """Adds the field from u, v onward. So `fits` runs from the greatest shift to the least."""
    column, row = math.floor(u), math.floor(v)
    across, up = u - column, v - row
    a, b = weight * (1 - up) * (1 - across), weight * (1 - up) * across
    c, d = weight * up * (1 - across), weight * up * across
    first, last = max(-column, 0), min(field.shape[1] - 1 - column, fits.shape[1])
    for j in range(max(-row, 0), min(field.shape[0] - 1 - row, fits.shape[0])):
        # Unsigned indices spare numba the test for negative ones.
        to, low, high = np.uint64(j), np.uint64(row + j), np.uint64(row + j + 1)
        for k in range(first, last):
            left, right = np.uint64(column + k), np.uint64(column + k + 1)
            lower = a * field[low, left] + b * field[low, right]
            fits[to, np.uint64(k)] += lower + c * field[high, left] + d * field[high, right]
