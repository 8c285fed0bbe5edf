"""Columns grouped into what may be objects, and the joining of an object's fragments."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.columns import Columns
from tracking_nodes.core.fusion.footprint import LENGTH, WIDTH

FLOATING = 0.5
"""A segment that starts this high above the ground is only a part of something."""
VEHICLE = 6.5, 2.6
"""The largest length and width that fragments are joined to."""

_STRIDE, _LEG = 0.6, 0.35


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
        self.points = np.column_stack([columns.xy, weights])[order]
        self.footprints = footprint.fit_each(self.points, self.starts)
        self.count = self.each(np.add, columns.count)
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

    def with_part(self, members: Array) -> "Segments":
        """With these columns as a new last segment. They must leave some of their old one."""
        numbers = self.numbers.copy()
        numbers[members] = len(self)
        return Segments(self.columns, numbers)

    def shares(self, footprints: Array, margin: float) -> Array:
        return footprint.shares(footprints, margin, self.points, self.starts, self.footprints)


def is_vehicle_sized(footprints: Array) -> Array:
    return (footprints[..., LENGTH] <= VEHICLE[0]) & (footprints[..., WIDTH] <= VEHICLE[1])


def join_fragments(segments: Segments) -> Segments:
    """Joins to an object what is seen through its windows, and the rings on its roof."""
    own = segments.footprints
    bearings = np.arctan2(own[:, 1], own[:, 0])
    xy = segments.columns.xy
    turns = _wrapped(np.arctan2(xy[:, 1], xy[:, 0]) - bearings[segments.numbers])
    right, left = segments.each(np.minimum, turns), segments.each(np.maximum, turns)
    near = segments.each(np.minimum, np.hypot(*xy.T))
    breadth = (left - right) * near
    (hosts,) = np.nonzero(is_vehicle_sized(own) & (own[:, LENGTH] > 0.8))
    host = hosts[:, None]

    floating = segments.bottom - segments.ground > FLOATING
    turn, slack = _wrapped(bearings - bearings[host]), 0.3 / near[host]
    behind = np.hypot(own[:, 0], own[:, 1]) - near[host]
    shadowed = (turn > right[host] - slack) & (turn < left[host] + slack) & (behind > 0)
    shadowed &= (behind < np.clip(2.5 * breadth[host], 0, 4.0)) & floating
    within = segments.shares(own[hosts], 0.1) > 0.7
    fits = (shadowed | within) & (segments.top < segments.top[host] + 0.6)
    fits &= segments.count < segments.count[host]

    into = np.arange(len(segments))
    outlines: dict[int, Array] = {}
    for row, part in sorted(np.argwhere(fits).tolist(), key=lambda pair: behind[tuple(pair)]):
        whole = int(into[hosts[row]])
        if into[part] == part != whole:
            both = np.vstack([outlines.get(one, segments.outline(one)) for one in (whole, part)])
            rectangle = footprint.fit(both)
            if (rectangle[LENGTH] < 5.2 and rectangle[WIDTH] < 2.1) or within[row, part]:
                into[into == part], outlines[whole] = whole, both
    return Segments(segments.columns, into[segments.numbers])


def join_legs(segments: Segments) -> Segments:
    """A planar scanner sees a walker as two small things a stride apart."""
    own = segments.footprints
    (legs,) = np.nonzero((own[:, LENGTH] < _LEG) & (segments.count > 1))
    if len(legs) < 2:
        return segments
    apart = np.linalg.norm(own[legs, None, :2] - own[legs, :2], axis=2) + np.diag(legs + np.inf)
    nearest = apart.argmin(axis=1)
    paired = (nearest[nearest] == np.arange(len(legs))) & (apart.min(axis=1) < _STRIDE)
    into = np.arange(len(segments))
    into[legs[paired]] = np.minimum(legs, legs[nearest])[paired]
    return Segments(segments.columns, into[segments.numbers])


def _wrapped(angles: Array) -> Array:
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
