"""Assignment that also says how sure each pair is."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracking_nodes.core.arrays import Array


def assign(gains: Array) -> dict[int, int]:
    """Columns by row. A gain is the log likelihood ratio of a pair against leaving both single."""
    rows, columns = linear_sum_assignment(gains.clip(min=0), maximize=True)
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if gains[r, c] > 0}


def margin(gains: Array, row: int | slice, column: int) -> float:
    """The log likelihood ratio of the best assignment against the best without this pair."""
    without = gains.copy()
    without[row, column] = -np.inf
    best, second = (sum(g[pair] for pair in assign(g).items()) for g in (gains, without))
    return float(best - second)
