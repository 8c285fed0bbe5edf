"""The assignment problem, where a row or a column may stay single."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracking_nodes.core.arrays import Array


def likeliest_pairs(odds: Array) -> tuple[Array, Array]:
    """The rows and columns of the likeliest set of pairs, each of which is likelier than not."""
    rows, columns = linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    likely = odds[rows, columns] > 0
    return rows[likely], columns[likely]
