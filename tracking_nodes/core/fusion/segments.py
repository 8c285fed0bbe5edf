"""Columns grouped into what may be objects."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.columns import Columns
from tracking_nodes.core.fusion.footprint import LENGTH, WIDTH

VEHICLE = 6.5, 2.6
"""Metres: the largest length and width that fragments are joined to."""

_MAX_WIDTH = 3.2
"""Metres. A segment this much wider than a road vehicle is background."""


class Segments:
    """Positions are from the sensor. `numbers` gives each column's segment, or -1 for none."""

    def __init__(self, columns: Columns, numbers: Array) -> None:
        self.columns = columns
        order = np.argsort(numbers, kind="stable")
        self.order = order = order[np.count_nonzero(numbers < 0) :]
        first = np.flatnonzero(np.diff(numbers[order], prepend=-1))
        self.starts = np.append(first, len(order))
        self.given = numbers[order[first]]
        """The number by which each segment was given."""
        self.numbers = np.full(len(numbers), -1)
        self.numbers[order] = np.repeat(np.arange(len(first)), np.diff(self.starts))
        # Upright surfaces stay put when the sensor moves, but the rings on a roof move with it.
        weights = 0.1 + np.minimum(columns.top - columns.bottom, 0.5)
        self.points = np.column_stack([columns.xy, weights]).take(order, axis=0)
        self.footprints = footprint.fit_each(self.points, self.starts)
        self.count = self.each(np.add, columns.points)
        self.bottom, self.top = (
            self.each(np.minimum, columns.bottom),
            self.each(np.maximum, columns.top),
        )
        self.ground = self.each(np.add, columns.ground) / np.diff(self.starts)

    def __len__(self) -> int:
        return len(self.given)

    def each(self, combine: np.ufunc, values: Array) -> Array:
        """Reduces values of the columns over each segment."""
        return combine.reduceat(values[self.order], self.starts[:-1])

    def members(self, segment: int) -> Array:
        return self.order[self.starts[segment] : self.starts[segment + 1]]

    def outline(self, segment: int) -> Array:
        """x, y and weight of each of its columns."""
        return self.points[self.starts[segment] : self.starts[segment + 1]]

    def background(self, longest: float) -> Array:
        """Which are too large for an object, or are corners of a room: seen from the inside."""
        centres, (length, width) = self.footprints[:, :2], self.footprints[:, LENGTH:].T
        x, y, _ = self.points.T
        ranges = np.add.reduceat(np.sqrt(x * x + y * y), self.starts[:-1])
        beyond = ranges / np.diff(self.starts) - np.hypot(*centres.T)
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
        return Segments(self.columns, numbers)

    def shares(self, footprints: Array, margin: float) -> Array:
        return footprint.shares(footprints, margin, self.points, self.starts, self.footprints)


def is_vehicle_sized(footprints: Array) -> Array:
    return (footprints[..., LENGTH] <= VEHICLE[0]) & (footprints[..., WIDTH] <= VEHICLE[1])
