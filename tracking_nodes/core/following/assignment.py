"""Assignment that also says how sure each pair is."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.assignment import likeliest_pairs


def assign(gains: Array) -> dict[int, int]:
    """Columns by row. A gain is the log likelihood ratio of a pair against leaving both single."""
    rows, columns = likeliest_pairs(gains)
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))


def margin(gains: Array, row: int | slice, column: int) -> float:
    """The log likelihood ratio of the best assignment against the best without this pair."""
    without = gains.copy()
    without[row, column] = -np.inf
    best, second = (sum(g[pair] for pair in assign(g).items()) for g in (gains, without))
    return float(best - second)
