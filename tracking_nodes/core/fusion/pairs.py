"""Finds and assigns the pairs that are near each other, at a cost linear in their number."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.estimation.components import components

_CELL, _SIDE = 5.0, 32
"""Metres, about a car's length; and cells across a grid that wraps round."""
_FEW, _BATCH = 600, 48
"""So few pairs are assigned in one dense matrix. More take one for so many connected groups."""


def near_pairs(first: Array, reach: Array, second: Array, extent: Array) -> tuple[Array, Array]:
    """The indices of all discs that touch, in the order of the first.

    Rows begin with x and y. `reach` and `extent` are the radii.
    """
    return _touching(
        *(np.column_stack([a[:, :2], b]) for a, b in ((first, reach), (second, extent)))
    )


def cheapest(first: Array, second: Array, costs: Array, most: float) -> Array:
    """Which pairs make the one-to-one assignment of least cost. Staying single costs `most`."""
    (allowed,) = np.nonzero(costs < most)
    if not len(allowed):
        return allowed
    batches, chosen = [allowed], []
    if len(allowed) > _FEW:
        numbers = _groups(first[allowed], second[allowed]) // _BATCH
        batches = np.split(allowed[np.argsort(numbers)], np.cumsum(np.bincount(numbers))[:-1])
    for batch in batches:
        rows, columns = (np.unique(one[batch], return_inverse=True)[1] for one in (first, second))
        pairs = np.full((rows.max() + 1, columns.max() + 1), -1)
        pairs[rows, columns] = batch
        chosen.append(pairs[linear_sum_assignment(np.where(pairs < 0, most, costs[pairs]))])
    found = np.concatenate(chosen)
    return np.sort(found[found >= 0])


def least_of_each(groups: Array, values: Array) -> Array:
    """The index of the least value in each group, by group."""
    order = np.lexsort((values, groups))
    return order[np.diff(groups[order], prepend=-1) > 0]


def _groups(first: Array, second: Array) -> Array:
    """For each pair, the number of its connected group, from 0 without gaps."""
    offset = first.max() + 1
    labels = components(first, offset + second, offset + second.max() + 1)
    return np.unique(labels[first], return_inverse=True)[1]


@kernel
def _cells(middle: float, radius: float) -> tuple[int, int]:
    first = math.floor((middle - radius) / _CELL)
    return first, min(math.floor((middle + radius) / _CELL) + 1, first + _SIDE)


@kernel
def _touching(first: Array, second: Array) -> tuple[Array, Array]:
    """Each cell has a linked list of the second discs that reach into it."""
    heads, entries = np.full((_SIDE, _SIDE), -1), [(0, 0)]
    for j in range(len(second)):
        (left, right) = _cells(second[j, 0], second[j, 2])
        (near, far) = _cells(second[j, 1], second[j, 2])
        for row in range(near, far):
            for column in range(left, right):
                entries.append((j, heads[row % _SIDE, column % _SIDE]))
                heads[row % _SIDE, column % _SIDE] = len(entries) - 1
    tried, found = np.full(len(second), -1), [(0, 0)]
    for i in range(len(first)):
        x, y, radius = first[i, 0], first[i, 1], first[i, 2]
        (left, right), (near, far) = _cells(x, radius), _cells(y, radius)
        for row in range(near, far):
            for column in range(left, right):
                entry = heads[row % _SIDE, column % _SIDE]
                while entry >= 0:
                    j, entry = entries[entry]
                    square = (second[j, 0] - x) ** 2 + (second[j, 1] - y) ** 2
                    if tried[j] != i and square <= (radius + second[j, 2]) ** 2:
                        found.append((i, j))
                    tried[j] = i
    pairs = np.empty((2, len(found) - 1), np.int64)
    for k in range(1, len(found)):
        pairs[0, k - 1], pairs[1, k - 1] = found[k]
    return pairs[0], pairs[1]
