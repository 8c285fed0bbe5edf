"""Columns grouped into what may be objects."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.columns import Columns
from tracking_nodes.core.fusion.footprint import LENGTH, WIDTH
from tracking_nodes.core.fusion.pairs import near_pairs

VEHICLE = 6.5, 2.6
"""Metres: the largest length and width that fragments are joined to."""

_MAX_WIDTH = 3.2
"""Metres. A segment this much wider than a road vehicle is background."""


class Segments:
    """Positions are from the sensor. `numbers` gives each column's segment, or -1 for none."""

    def __init__(self, columns: Columns, numbers: Array, old: "Segments | None" = None) -> None:
        self.columns = columns
        self.order, self.starts, self.given, self.numbers = _grouped(numbers)
        """`given` is the number by which each segment was given."""
        self.points, table = _measured(self.order, self.starts, *columns[:5])
        count, self.bottom, self.top, self.ground, self._range = table
        self.count = count.astype(int)
        self.footprints, changed = np.empty((len(self), 5)), np.arange(len(self))
        if old:
            before = _same_as(self.order, self.starts, old.numbers, old.starts)
            self.footprints, changed = old.footprints.take(before, axis=0), changed[before < 0]
        footprint.fit_each(self.points, self.starts, changed, self.footprints)

    def regrouped(self, numbers: Array) -> "Segments":
        """With new numbers for the columns. Only the segments that change are fitted again."""
        return Segments(self.columns, numbers, self)

    def __len__(self) -> int:
        return len(self.given)

    def members(self, segment: int) -> Array:
        return self.order[self.starts[segment] : self.starts[segment + 1]]

    def outline(self, segment: int) -> Array:
        """x, y and weight of each of its columns."""
        return self.points[self.starts[segment] : self.starts[segment + 1]]

    def background(self, longest: float) -> Array:
        """Which are too large for an object, or are corners of a room: seen from the inside."""
        centres, (length, width) = self.footprints[:, :2], self.footprints[:, LENGTH:].T
        beyond = self._range - np.hypot(*centres.T)
        hollow = (beyond > 0.15 * width) & (width > 0.8) & (length > 2.5)
        tall = self.top - self.bottom
        return (length > longest) | (width > _MAX_WIDTH) | (hollow & ((tall > 1.8) | (tall < 0.1)))

    def upright(self) -> Array:
        """Which stand on their own, as a person does, and so are no part of something else."""
        tall = (self.top - self.bottom > 1.1) & (self.bottom - self.ground < 0.7)
        return tall & (self.footprints[:, WIDTH] > 0.12)

    def with_part(self, members: Array) -> "Segments":
        """With these columns as a new last segment. They must leave some of their old one."""
        numbers = self.numbers.copy()
        numbers[members] = len(self)
        return self.regrouped(numbers)

    def near(self, places: Array, reach: Array) -> tuple[Array, Array]:
        """Pairs of a place and a segment that may lie within its reach."""
        return near_pairs(places, reach, self.footprints, footprint.radii(self.footprints))

    def shares(self, footprints: Array, pairs: tuple[Array, Array], margin: float) -> Array:
        """For pairs of a footprint and a segment: the share of columns within `margin` of it."""
        return footprint.shares(footprints, pairs[0], margin, self.points, self.starts, pairs[1])


def is_vehicle_sized(footprints: Array) -> Array:
    return (footprints[..., LENGTH] <= VEHICLE[0]) & (footprints[..., WIDTH] <= VEHICLE[1])


@kernel
def _grouped(given: Array) -> tuple[Array, Array, Array, Array]:
    """A counting sort: the order, each group's start and given number, and the new numbers."""
    sizes = np.zeros(given.max() + 1 if len(given) else 0, np.int64)
    for number in given:
        if number >= 0:
            sizes[number] += 1
    starts, used, groups = np.zeros(len(sizes) + 1, np.int64), sizes.copy(), sizes.copy()
    count = 0
    for number in range(len(sizes)):
        if sizes[number]:
            starts[count + 1], used[count] = starts[count] + sizes[number], number
            groups[number], count = count, count + 1
    order, numbers, filled = np.empty(starts[count], np.int64), given.copy(), starts.copy()
    for column in range(len(given)):
        group = numbers[column] = groups[given[column]] if given[column] >= 0 else -1
        if group >= 0:
            order[filled[group]] = column
            filled[group] += 1
    return order, starts[: count + 1], used[:count], numbers


@kernel
def _measured(
    order: Array, starts: Array, xy: Array, bottom: Array, top: Array, ground: Array, counts: Array
) -> tuple[Array, Array]:
    """The outlines; and rows of each group's points, bottom, top, mean ground and mean range."""
    points, table = np.empty((len(order), 3)), np.empty((5, len(starts) - 1))
    for group in range(len(starts) - 1):
        count, low, high, level, reach = 0, np.inf, -np.inf, 0.0, 0.0
        for i in range(starts[group], starts[group + 1]):
            c = order[i]
            # Upright surfaces stay put when the sensor moves, but the rings on a roof move with it.
            points[i, 0], points[i, 1] = xy[c, 0], xy[c, 1]
            points[i, 2] = 0.1 + min(top[c] - bottom[c], 0.5)
            count, low, high = count + counts[c], min(low, bottom[c]), max(high, top[c])
            level, reach = level + ground[c], reach + math.sqrt(xy[c, 0] ** 2 + xy[c, 1] ** 2)
        size = starts[group + 1] - starts[group]
        table[0, group], table[1, group], table[2, group] = count, low, high
        table[3, group], table[4, group] = level / size, reach / size
    return points, table


@kernel
def _same_as(order: Array, starts: Array, old_numbers: Array, old_starts: Array) -> Array:
    """For each group: the old one that had just its columns, or -1."""
    found = np.empty(len(starts) - 1, np.int64)
    for group in range(len(found)):
        old = old_numbers[order[starts[group]]]
        same = old_starts[old + 1] - old_starts[old] == starts[group + 1] - starts[group]
        for i in range(starts[group], starts[group + 1]):
            same &= old_numbers[order[i]] == old
        found[group] = old if same else -1
    return found
