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


class Columns(NamedTuple):
    """Positions are from the sensor, along the fixed axes."""

    xy: Array
    bottom: Array
    top: Array
    ground: Array
    """All three are values of z."""
    points: Array
    """How many each holds."""
    cluster: Array
    """Numbered from 0, without gaps."""


def find_columns(points: Array, levels: Array, standing: Array, voxel: float) -> Columns:
    """Of the points that `standing` marks. `levels` is the ground's z under each."""
    points, levels = np.compress(standing, points, axis=0), levels[standing]
    if not len(points):
        none = np.zeros(0)
        return Columns(np.zeros((0, 2)), none, none, none, none.astype(int), none.astype(int))
    layer = max(voxel, float((points[:, 2] - levels).max()) / (_LAYERS - 1))
    places, layers, table = _gather(points, levels, voxel, layer)
    xy = np.ascontiguousarray(table[:, :2])
    bottom, top, ground, count = table[:, 2:].T.copy()
    clusters = _connect(places, layers, xy, voxel, layer)
    return Columns(xy, bottom, top, ground, count.astype(int), clusters)


@kernel
def _sorted(keys: Array, order: Array) -> Array:
    """`order`, stably sorted by keys from 0 up. A counting sort, so the cost is linear."""
    starts = np.zeros(keys.max() + 2, np.int32)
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
def _gather(points: Array, levels: Array, voxel: float, layer: float) -> tuple[Array, Array, Array]:
    """By row and then column: grid places, occupied layers as bits, and `Columns`' measures."""
    count = len(points)
    rows, columns, order = np.empty(count, np.int32), np.empty(count, np.int32), np.arange(count)
    left, near = points[:, 0].min(), points[:, 1].min()
    for i in range(count):
        columns[i], rows[i] = int((points[i, 0] - left) / voxel), int((points[i, 1] - near) / voxel)
    places, layers = np.empty((count, 2), np.int32), np.empty(count, np.int64)
    table = np.empty((count, 6))
    c = -1
    for i in _sorted(rows, _sorted(columns, order)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if c < 0 or rows[i] != places[c, 0] or columns[i] != places[c, 1]:
            c += 1
            places[c, 0], places[c, 1], layers[c] = rows[i], columns[i], 0
            table[c, 0], table[c, 1], table[c, 2], table[c, 3] = 0.0, 0.0, z, z
            table[c, 4], table[c, 5] = levels[i], 0.0
        layers[c] |= 1 << int(max(z - levels[i], 0.0) / layer)
        table[c, 5] += 1
        table[c, 0] += (x - table[c, 0]) / table[c, 5]
        table[c, 1] += (y - table[c, 1]) / table[c, 5]
        table[c, 2], table[c, 3] = min(table[c, 2], z), max(table[c, 3], z)
    return places[: c + 1], layers[: c + 1], table[: c + 1]


@kernel
def _connect(places: Array, layers: Array, xy: Array, voxel: float, layer: float) -> Array:
    """Union-find over the neighbours that come later in the grid's order."""
    count = len(places)
    parents = np.arange(count)
    starts = np.full(places[-1, 0] + 2, count)
    for c in range(count - 1, -1, -1):
        starts[places[c, 0]] = c
    for row in range(len(starts) - 2, -1, -1):
        starts[row] = min(starts[row], starts[row + 1])
    for c in range(count):
        distance = math.sqrt(xy[c, 0] ** 2 + xy[c, 1] ** 2)
        gap = max(_GAP + _GAP_PER_METRE * distance, 1.5 * voxel)
        reach, near = int(gap / voxel) + 1, layers[c]
        for _ in range(min(int(max(gap, _RING_SPACING * distance) / layer) + 1, 20)):
            near |= (near << 1) | (near >> 1)
        root = _root(parents, c)
        for row in range(places[c, 0], min(places[c, 0] + reach + 1, len(starts) - 1)):
            other, end = max(starts[row], c + 1), starts[row + 1]
            upper = end
            while other < upper:
                middle = (other + upper) // 2
                if places[middle, 1] < places[c, 1] - reach:
                    other = middle + 1
                else:
                    upper = middle
            while other < end and places[other, 1] <= places[c, 1] + reach:
                dx, dy = xy[other, 0] - xy[c, 0], xy[other, 1] - xy[c, 1]
                if (
                    parents[other] != root
                    and near & layers[other]
                    and dx * dx + dy * dy < gap * gap
                ):
                    joined = _root(parents, other)
                    parents[max(root, joined)] = min(root, joined)
                    root = parents[other] = min(root, joined)
                other += 1
    clusters, found = np.empty(count, np.int64), 0
    for c in range(count):
        root = _root(parents, c)
        clusters[c] = found if root == c else clusters[root]
        found += root == c
    return clusters


@kernel
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
