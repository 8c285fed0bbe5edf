"""A hash of voxels. Only those that hold a surface exist, each with the mean of its points."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

VOXEL = np.dtype(
    [
        *((name, "f4") for name in ("x", "y", "z", "height")),
        *((name, "u1") for name in ("blue", "green", "red", "coloured", "weight", "last")),
        ("score", "i2"),
    ]
)
"""`height` is above the ground. `weight` and `coloured` count the points in the two means, and
`last` is the last view that had a point here. `score` is the log-odds of being part of the map."""
CONFIRMED = 3
"""The score from which a voxel is shown: three views, and none that saw through it."""
MOST_SCORE = 6
"""It bounds the views that it takes to clear a thing that has gone."""

_MOST_WEIGHT = 255
_LEAST_CAPACITY = 1 << 13
_AXIS_BITS = 21
"""Of a key, for each axis: 100 km of 5 cm voxels, far more than one submap spans."""
_SCATTER = 0x1E3779B97F4A7C15
"""An odd multiplier that spreads neighbouring keys over the table."""
_BLOCK = 256
"""Points that are looked up together."""


class VoxelHash:
    def __init__(self, size: float, capacity: int = 0) -> None:
        self._size, self._count, self._views = size, 0, 0
        self._voxels, self._keys = np.zeros(0, VOXEL), np.zeros(0, np.int64)
        self._reserve(max(capacity, _LEAST_CAPACITY))

    @property
    def voxels(self) -> Array:
        """In the order in which they were made. It is no copy."""
        return self._voxels[: self._count]

    def add_view(self, points: Array, heights: Array, colours: Array, offset: Array) -> Array:
        """Takes points (n, 3) + `offset` whose height is not NaN. Returns the new voxels.

        `colours` (n, 4) are blue, green, red, and whether the point has a colour.
        """
        before, self._views = self._count, self._views % 255 + 1
        _add_points(*self._slots(points, heights, offset, True), colours, self._views)
        return self.voxels[before:]

    def merge(self, voxels: Array, create: bool) -> Array:
        """Adds each to the voxel that it lies in. Returns which ones found or made theirs."""
        points = positions(voxels)
        ours, slots, *_ = self._slots(points, voxels["height"].copy(), np.zeros(3), create)
        _add_voxels(ours, slots, voxels)
        return slots >= 0

    def clear(self, voxels: Array) -> None:
        """Takes the score of the voxels that these lie in."""
        ours, slots, *_ = self._slots(
            positions(voxels), voxels["height"].copy(), np.zeros(3), False
        )
        ours["score"][slots[slots >= 0]] = 0

    def _slots(
        self, points: Array, heights: Array, offset: Array, create: bool
    ) -> tuple[Array, Array, Array, Array, Array]:
        if create and self._count + len(points) > len(self._voxels):
            self._reserve(2 * self._count + len(points))
        slots, self._count = _find(
            self._table, self._keys, self._count, points, heights, offset, self._size, create
        )
        return self._voxels, slots, points, heights, offset

    def _reserve(self, capacity: int) -> None:
        voxels, keys = np.zeros(capacity, VOXEL), np.zeros(capacity, np.int64)
        voxels.view(np.uint8)[: self.voxels.nbytes] = self.voxels.view(np.uint8)
        keys[: self._count] = self._keys[: self._count]
        self._voxels, self._keys = voxels, keys
        self._table = np.full(1 << (3 * capacity // 2).bit_length(), -1, np.int32)
        _index(self._table, keys[: self._count])


def positions(voxels: Array) -> Array:
    """(n, 3), as a copy."""
    return np.stack([voxels[axis] for axis in "xyz"], axis=1)


def distances(voxels: Array) -> Array:
    """From the origin."""
    return np.sqrt(voxels["x"] ** 2 + voxels["y"] ** 2 + voxels["z"] ** 2)


def moved(voxels: Array, pose: Array) -> Array:
    """A copy, in the outer frame of `pose` (4, 4)."""
    copy = copied(voxels)
    _move(copy, pose)
    return copy


def copied(voxels: Array) -> Array:
    """NumPy copies records field by field, which takes ten times as long."""
    return voxels.view(np.uint8).copy().view(VOXEL)


def selected(voxels: Array, mask: Array) -> Array:
    """A copy."""
    rows = voxels.view(np.uint64).reshape(-1, VOXEL.itemsize // 8)
    return rows.compress(mask, axis=0).ravel().view(VOXEL)


def at_least(voxels: Array, score: int) -> Array:
    return selected(voxels, voxels["score"] >= score)


@kernel
def _move(voxels: Array, pose: Array) -> None:
    for one in voxels:
        x, y, z = one.x, one.y, one.z
        one.x = pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3]
        one.y = pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3]
        one.z = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3]


@kernel
def _home(table: Array, key: int) -> np.uint32:
    return np.uint32((key * _SCATTER >> 32) & (len(table) - 1))


@kernel
def _probe(table: Array, keys: Array, key: int) -> np.uint32:
    """The place in the table that holds the key, or else the empty one that would."""
    mask, place = len(table) - 1, _home(table, key)
    while table[place] >= 0 and keys[table[place]] != key:
        place = np.uint32((place + 1) & mask)
    return place


@kernel
def _index(table: Array, keys: Array) -> None:
    for slot in range(len(keys)):
        table[_probe(table, keys, keys[slot])] = slot


@kernel
def _find(
    table: Array,
    keys: Array,
    count: int,
    points: Array,
    heights: Array,
    offset: Array,
    size: float,
    create: bool,
) -> tuple[Array, int]:
    """Each point's slot or -1, and the new number of voxels."""
    slots, wanted = np.empty(len(points), np.int32), np.empty(_BLOCK, np.int64)
    mask, per_metre, (dx, dy, dz) = (1 << _AXIS_BITS) - 1, 1 / size, offset
    for start in range(0, len(points), _BLOCK):
        block, found = points[start : start + _BLOCK], slots[start : start + _BLOCK]
        levels = heights[start : start + _BLOCK]
        for i in range(len(block)):
            x = np.int64(np.floor((block[i, 0] + dx) * per_metre)) & mask
            y = np.int64(np.floor((block[i, 1] + dy) * per_metre)) & mask
            z = np.int64(np.floor((block[i, 2] + dz) * per_metre)) & mask
            key = (x << _AXIS_BITS | y) << _AXIS_BITS | z
            wanted[i] = -1 if math.isnan(levels[i]) else key
        # Loops without branches, in which the processor waits for many cache misses at once.
        for i in range(len(block)):
            found[i] = table[_home(table, wanted[i])]
        for i in range(len(block)):
            found[i] = found[i] if keys[np.uint32(max(found[i], 0))] == wanted[i] else -1
        for i in range(len(block)):
            if found[i] < 0 <= wanted[i]:
                place = _probe(table, keys, wanted[i])
                if create and table[place] < 0:
                    table[place], keys[count] = count, wanted[i]
                    count += 1
                found[i] = table[place]
    return slots, count


@kernel
def _add_points(
    voxels: Array,
    slots: Array,
    points: Array,
    heights: Array,
    offset: Array,
    colours: Array,
    view: int,
) -> None:
    for i in range(len(slots)):
        if slots[i] < 0:
            continue
        one = voxels[np.uint32(slots[i])]
        if one.last != view:
            one.last, one.score = view, min(one.score + 1, MOST_SCORE)
        x, y, z = points[i, 0] + offset[0], points[i, 1] + offset[1], points[i, 2] + offset[2]
        _blend_place(one, x, y, z, heights[i], 1)
        if colours[i, 3]:
            _blend_colour(one, colours[i, 0], colours[i, 1], colours[i, 2], 1)


@kernel
def _add_voxels(voxels: Array, slots: Array, others: Array) -> None:
    for i in range(len(slots)):
        if slots[i] < 0:
            continue
        one, other = voxels[slots[i]], others[i]
        one.score = min(one.score + other.score, MOST_SCORE)
        _blend_place(one, other.x, other.y, other.z, other.height, other.weight)
        if other.coloured:
            _blend_colour(one, other.blue, other.green, other.red, other.coloured)


@kernel
def _blend_place(one: np.record, x: float, y: float, z: float, height: float, weight: int) -> None:
    share = weight / (one["weight"] + weight)
    one["x"] += share * (x - one["x"])
    one["y"] += share * (y - one["y"])
    one["z"] += share * (z - one["z"])
    one["height"] += share * (height - one["height"])
    one["weight"] = min(one["weight"] + weight, _MOST_WEIGHT)


@kernel
def _blend_colour(one: np.record, blue: int, green: int, red: int, weight: int) -> None:
    share = weight / (one["coloured"] + weight)
    one["blue"] = int((1 - share) * one["blue"] + share * blue + 0.5)
    one["green"] = int((1 - share) * one["green"] + share * green + 0.5)
    one["red"] = int((1 - share) * one["red"] + share * red + 0.5)
    one["coloured"] = min(one["coloured"] + weight, _MOST_WEIGHT)
