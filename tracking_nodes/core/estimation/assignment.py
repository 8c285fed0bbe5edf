"""The assignment problem, where a row or a column may stay single."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracking_nodes.core.arrays import Array


def likeliest_pairs(odds: Array) -> tuple[Array, Array]:
    """The rows and columns of the likeliest set of pairs, each of which is likelier than not."""
    rows, columns = linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    likely = odds[rows, columns] > 0
    return rows[likely], columns[likely]


def assign(gains: Array) -> dict[int, int]:
    """Columns by row. A gain is what a pair is worth against leaving both single."""
    rows, columns = likeliest_pairs(gains)
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))


def margin(gains: Array, row: int | slice, column: int) -> float:
    """By how much the best assignment's gain exceeds that of the best without this pair."""
    without = gains.copy()
    without[row, column] = -np.inf
    best, second = (sum(g[pair] for pair in assign(g).items()) for g in (gains, without))
    return float(best - second)
