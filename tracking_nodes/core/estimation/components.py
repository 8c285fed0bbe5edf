"""The connected components of an undirected graph."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from tracking_nodes.core.arrays import Array


def components(first: Array, second: Array, nodes: int) -> Array:
    """A label for each node, shared by those that the edges from `first` to `second` connect."""
    graph = csr_matrix((np.ones(len(first)), (first, second)), (nodes, nodes))
    return connected_components(graph, directed=False)[1]
