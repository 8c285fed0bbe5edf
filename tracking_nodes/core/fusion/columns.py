"""What stands on the ground, as upright columns of voxels, and their connected clusters."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_GAP, _GAP_PER_METRE = 0.2, 0.014
"""Columns this far apart are one cluster. Beams fan out, so it grows with range."""
_RING_SPACING = math.radians(2.2)
"""The vertical gap that a cluster bridges: just over the 2 degrees of a 16-beam LiDAR."""
_LAYERS = 40
"""Height layers of a column. They are bits of an int64, with room left for dilation."""
_STRIPS = 256
"""The most parts of a row of the grid that are indexed, so that neighbours need no search."""


class Columns(NamedTuple):
    """Positions are from the sensor, along the fixed axes."""

    xy: Array
    bottom: Array
    top: Array
    ground: Array
    """All three are values of z."""
    points: Array
    """How many each holds."""
    sample: Array
    """The index of one of those in the sweep."""
    cluster: Array
    """Numbered from 0, without gaps."""

    def middles(self) -> Array:
        return np.column_stack([*self.xy.T, (self.bottom + self.top) / 2])


def find_columns(points: Array, levels: Array, standing: Array, voxel: float) -> Columns:
    """Of the points that `standing` marks. `levels` is the ground's z under each."""
    (chosen,) = np.nonzero(standing)
    if not len(chosen):
        none = np.zeros(0)
        return Columns(np.zeros((0, 2)), none, none, none, chosen, chosen, chosen)
    points, levels = points.take(chosen, axis=0), levels[chosen]
    layer = max(voxel, float((points[:, 2] - levels).max()) / (_LAYERS - 1))
    places, layers, xy, table, (count, sample) = _gather(points, levels, voxel, layer)
    clusters = _connect(places, layers, xy, voxel, layer)
    bottom, top, ground = table
    return Columns(xy, bottom, top, ground, count, chosen[sample], clusters)


@kernel
def _sorted(keys: Array, order: Array) -> Array:
    """`order`, stably sorted by keys from 0 up. A counting sort, so the cost is linear."""
    starts = np.zeros(keys.max() + 2, np.uint32)
    for key in keys:
        starts[key + 1] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    result = np.empty_like(order)
    for i in order:
        result[starts[keys[i]]] = i
        starts[keys[i]] += 1
    return result


@kernel
def _gather(
    points: Array, levels: Array, voxel: float, layer: float
) -> tuple[Array, Array, Array, tuple[Array, Array, Array], tuple[Array, Array]]:
    """By row and then column: grid places, occupied layers as bits, and `Columns`' measures."""
    count = len(points)
    rows, columns, order = np.empty((3, count), np.uint32)
    left, near = points[0, 0], points[0, 1]
    for i in range(count):
        left, near, order[i] = min(left, points[i, 0]), min(near, points[i, 1]), i
    for i in range(count):
        columns[i], rows[i] = int((points[i, 0] - left) / voxel), int((points[i, 1] - near) / voxel)
    order = _sorted(rows, _sorted(columns, order))
    places, xy = np.empty((count, 2), np.int32), np.empty((count, 2))
    (bottom, top, ground), (layers, sizes, sample) = (
        np.empty((3, count)),
        np.empty((3, count), np.int64),
    )
    c = start = 0
    while start < count:
        first, end = order[start], start
        x, y, low, high, bits = 0.0, 0.0, np.inf, -np.inf, 0
        while (
            end < count
            and rows[order[end]] == rows[first]
            and columns[order[end]] == columns[first]
        ):
            i, end = order[end], end + 1
            x, y, z = x + points[i, 0], y + points[i, 1], points[i, 2]
            low, high = min(low, z), max(high, z)
            bits |= 1 << int(max(z - levels[i], 0.0) / layer)
        places[c, 0], places[c, 1], layers[c] = rows[first], columns[first], bits
        xy[c, 0], xy[c, 1] = x / (end - start), y / (end - start)
        bottom[c], top[c], ground[c] = low, high, levels[first]
        sizes[c], sample[c] = end - start, first
        c, start = c + 1, end
    return (
        places[:c],
        layers[:c],
        xy[:c],
        (bottom[:c], top[:c], ground[:c]),
        (sizes[:c], sample[:c]),
    )


@kernel
def _connect(places: Array, layers: Array, xy: Array, voxel: float, layer: float) -> Array:
    """Union-find over the neighbours that come later in the grid's order.

    Indices are unsigned, which spares numba the test for negative ones.
    """
    count = len(places)
    parents = np.arange(count).astype(np.uint32)
    width = places[:, 1].max()
    shift = max(math.ceil(math.log2((width + 1) / _STRIPS)), 0)
    starts = _strip_starts(places, shift, (width >> shift) + 2)
    for c in range(count):
        x, y, row, column = xy[c, 0], xy[c, 1], places[c, 0], places[c, 1]
        distance = math.sqrt(x * x + y * y)
        gap = max(_GAP + _GAP_PER_METRE * distance, 1.5 * voxel)
        reach, near = int(gap / voxel) + 1, layers[c]
        for _ in range(min(int(max(gap, _RING_SPACING * distance) / layer) + 1, 20)):
            near |= (near << 1) | (near >> 1)
        root = _root(parents, np.uint32(c))
        left = np.uint32(max(column - reach, 0) >> shift)
        right = np.uint32(min(((column + reach) >> shift) + 1, starts.shape[1] - 1))
        for line in range(np.uint32(row), np.uint32(min(row + reach + 1, len(starts)))):
            for other in range(max(starts[line, left], np.uint32(c + 1)), starts[line, right]):
                if parents[other] == root:
                    continue
                close = (xy[other, 0] - x) ** 2 + (xy[other, 1] - y) ** 2 < gap * gap
                if close & (near & layers[other] != 0):
                    joined = _root(parents, np.uint32(other))
                    parents[max(root, joined)] = min(root, joined)
                    root = parents[other] = min(root, joined)
    clusters, found = np.empty(count, np.int64), 0
    for c in range(count):
        root = _root(parents, np.uint32(c))
        clusters[c] = found if root == c else clusters[root]
        found += root == c
    return clusters


@kernel
def _strip_starts(places: Array, shift: int, strips: int) -> Array:
    """By row and strip of `1 << shift` cells: the first column that is in or after that strip."""
    starts, filled = np.empty((places[-1, 0] + 1) * strips, np.uint32), 0
    for c in range(len(places)):
        until = places[c, 0] * strips + (places[c, 1] >> shift) + 1
        starts[filled:until], filled = c, until
    starts[filled:] = len(places)
    return starts.reshape(-1, strips)


@kernel
def _root(parents: Array, node: np.uint32) -> np.uint32:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
