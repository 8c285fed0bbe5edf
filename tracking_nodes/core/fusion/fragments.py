"""Joins the pieces into which distance alone breaks an object."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.footprint import LENGTH, WIDTH
from tracking_nodes.core.fusion.segments import VEHICLE, Segments, is_vehicle_sized

_FLOATING = 0.5
"""Metres. A segment that starts this high above the ground is only a part of something."""
_CAR = 5.2, 2.1
"""Length and width in metres. Parts in a segment's shadow join it only up to this size."""
_STRIDE, _LEG = 0.6, 0.35
"""Metres: the most between a walker's legs, and across one. More pairs up separate things."""
_SLIVER, _NEXT_BEAM = math.radians(0.3), math.radians(1.1)
"""The angular width of a one-beam segment, and how far beside a surface it may still join it."""


class _Sectors(NamedTuple):
    """Each segment as the sensor sees it. `right` and `left` are turns from its bearing."""

    bearings: Array
    right: Array
    left: Array
    near: Array
    far: Array


def join_fragments(segments: Segments, planar: bool) -> Segments:
    sectors = _sectors(segments)
    into = _along_flanks(segments, sectors)
    into = _legs(segments, into) if planar else _in_shadows(segments, sectors, into)
    return Segments(segments.columns, into[segments.numbers])


def _sectors(segments: Segments) -> _Sectors:
    (x, y), own = segments.columns.xy.T, segments.footprints
    bearings, ranges = np.arctan2(own[:, 1], own[:, 0]), np.sqrt(x * x + y * y)
    turns = _wrapped(np.arctan2(y, x) - bearings[segments.numbers])
    ends = (segments.each(end, of) for of in (turns, ranges) for end in (np.minimum, np.maximum))
    return _Sectors(bearings, *ends)


def _along_flanks(segments: Segments, sectors: _Sectors) -> Array:
    """Beams that graze a surface land far apart. Each such sliver joins the one before it."""
    bearings, right, left, near, far = sectors
    into = np.arange(len(segments))
    (slivers,) = np.nonzero(left - right < _SLIVER)
    slivers = slivers[np.argsort(near[slivers])]
    sliver = slivers[:, None]
    turn = _wrapped(bearings[sliver] - bearings)
    beside = np.maximum(turn - left, right - turn)
    gap = near[sliver] - far
    fits = (beside > -_SLIVER) & (beside < _NEXT_BEAM) & (near < near[sliver])
    fits &= (np.abs(gap) < (0.1 * near[sliver]).clip(0.5, 2.0)) & (
        segments.top[sliver] < segments.top + 0.4
    )
    for one, row, gaps in zip(slivers, fits, gap, strict=True):
        if row.any():
            into[one] = into[np.where(row, np.abs(gaps), np.inf).argmin()]
    return into


def _in_shadows(segments: Segments, sectors: _Sectors, into: Array) -> Array:
    """What is seen through an object's windows, and the rings on its roof, belong to it."""
    own, (bearings, right, left, near, _) = segments.footprints, sectors
    heights = segments.top - segments.ground
    large = (own[:, LENGTH] > 0.8) & ~segments.background(VEHICLE[0])
    (hosts,) = np.nonzero(is_vehicle_sized(own) & large)
    host = hosts[:, None]
    turn, slack = _wrapped(bearings - bearings[host]), 0.3 / near[host]
    behind = np.hypot(own[:, 0], own[:, 1]) - near[host]
    shadowed = (turn > right[host] - slack) & (turn < left[host] + slack) & (behind > 0)
    shadowed &= (
        behind < np.minimum(2.5 * (left - right) * near, 4.0 * heights.clip(max=1) ** 3)[host]
    )
    shadowed &= segments.bottom - segments.ground > _FLOATING
    within = segments.shares(own[hosts], 0.1) > 0.7
    fits = (shadowed | within) & (segments.top < segments.top[host] + 0.6)
    fits &= (segments.count < segments.count[host]) & ~segments.upright()

    outlines: dict[int, Array] = {}
    for row, part in sorted(np.argwhere(fits).tolist(), key=lambda pair: behind[tuple(pair)]):
        whole = int(into[hosts[row]])
        if into[part] == part != whole:
            both = np.vstack([outlines.get(one, segments.outline(one)) for one in (whole, part)])
            rectangle = footprint.fit(both)
            if within[row, part] or (rectangle[LENGTH] < _CAR[0] and rectangle[WIDTH] < _CAR[1]):
                into[into == part], outlines[whole] = whole, both
    return into


def _legs(segments: Segments, into: Array) -> Array:
    """A planar scanner sees a walker as two small things a stride apart."""
    own, alone = segments.footprints, into == np.arange(len(into))
    (legs,) = np.nonzero((own[:, LENGTH] < _LEG) & (segments.count > 1) & alone)
    if len(legs) < 2:
        return into
    apart = np.linalg.norm(own[legs, None, :2] - own[legs, :2], axis=2) + np.diag(legs + np.inf)
    nearest = apart.argmin(axis=1)
    paired = (nearest[nearest] == np.arange(len(legs))) & (apart.min(axis=1) < _STRIDE)
    first = np.arange(len(into))
    first[legs[paired]] = np.minimum(legs, legs[nearest])[paired]
    return first[into]


def _wrapped(angles: Array) -> Array:
    return angles - math.tau * np.rint(angles / math.tau)
