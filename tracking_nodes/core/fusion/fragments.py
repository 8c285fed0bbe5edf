"""Joins the pieces into which distance alone breaks an object."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.footprint import LENGTH
from tracking_nodes.core.fusion.pairs import least_of_each, near_pairs
from tracking_nodes.core.fusion.segments import VEHICLE, Segments, is_vehicle_sized

_FLOATING = 0.5
"""Metres. A segment that starts this high above the ground is only a part of something."""
_CAR = 5.2, 2.1
"""Length and width in metres. Parts in a segment's shadow join it only up to this size."""
_STRIDE, _LEG = 0.6, 0.35
"""Metres: the most between a walker's legs, and across one. More pairs up separate things."""
_SLIVER, _NEXT_BEAM = math.radians(0.3), math.radians(1.1)
"""The angular width of a one-beam segment, and how far beside a surface it may still join it."""
_GRAZE, _SHADOW = 2.0, 4.0
"""Metres of range: the most from a surface to its next sliver, and to a part in its shadow."""


class _Sectors(NamedTuple):
    """Each segment as the sensor sees it. `right` and `left` are turns from its bearing."""

    bearings: Array
    right: Array
    left: Array
    near: Array
    far: Array


def join_fragments(segments: Segments, planar: bool) -> Segments:
    sectors = _Sectors(*_sectors(segments.points, segments.starts, segments.footprints))
    into = _along_flanks(segments, sectors)
    into = _legs(segments, into) if planar else _in_shadows(segments, sectors, into)
    return segments.regrouped(into[segments.numbers])


@kernel
def _sectors(points: Array, starts: Array, own: Array) -> Array:
    """The rows of `_Sectors`."""
    found = np.empty((5, len(own)))
    for k in range(len(own)):
        bearing = math.atan2(own[k, 1], own[k, 0])
        c, s = math.cos(bearing), math.sin(bearing)
        right, left, near, far = np.inf, -np.inf, np.inf, 0.0
        for i in range(starts[k], starts[k + 1]):
            x, y = c * points[i, 0] + s * points[i, 1], c * points[i, 1] - s * points[i, 0]
            distance = math.sqrt(x * x + y * y)
            # The tangent of half the turn, which rises with it.
            half = y / (distance + x + 1e-12)
            right, left = min(right, half), max(left, half)
            near, far = min(near, distance), max(far, distance)
        found[0, k], found[1, k], found[2, k] = bearing, 2 * math.atan(right), 2 * math.atan(left)
        found[3, k], found[4, k] = near, far
    return found


def _along_flanks(segments: Segments, sectors: _Sectors) -> Array:
    """Beams that graze a surface land far apart. Each such sliver joins the one before it."""
    bearings, right, left, near, far = sectors
    (slivers,) = np.nonzero(left - right < _SLIVER)
    slivers = slivers[np.argsort(near[slivers])]
    own, longest = segments.footprints[slivers], (0.1 * near[slivers]).clip(0.5, _GRAZE)
    row, host = segments.near(own, footprint.radii(own) + longest + _NEXT_BEAM * near[slivers])
    sliver = slivers[row]
    turn = _wrapped(bearings[sliver] - bearings[host])
    beside, gap = np.maximum(turn - left[host], right[host] - turn), abs(near[sliver] - far[host])
    fits = (beside > -_SLIVER) & (beside < _NEXT_BEAM) & (near[host] < near[sliver])
    fits &= (gap < longest[row]) & (segments.top[sliver] < segments.top[host] + 0.4)
    best = np.flatnonzero(fits)[least_of_each(row[fits], gap[fits])]
    into = list(range(len(segments)))
    for one, before in zip(sliver[best].tolist(), host[best].tolist(), strict=True):
        into[one] = into[before]
    return np.array(into, int)


def _in_shadows(segments: Segments, sectors: _Sectors, into: Array) -> Array:
    """What is seen through an object's windows, and the rings on its roof, belong to it."""
    own, (bearings, right, left, near, _) = segments.footprints, sectors
    large = (own[:, LENGTH] > 0.8) & ~segments.background(VEHICLE[0])
    (hosts,) = np.nonzero(is_vehicle_sized(own) & large)
    heights = (segments.top - segments.ground).clip(max=1)
    depths = np.minimum(2.5 * (left - right) * near, _SHADOW * heights**3)
    row, part = segments.near(own[hosts], footprint.radii(own[hosts], 0.3) + depths[hosts].clip(0))
    host = hosts[row]
    lesser = (segments.top[part] < segments.top[host] + 0.6) & ~segments.upright()[part]
    lesser &= segments.count[part] < segments.count[host]
    host, part = host[lesser], part[lesser]
    turn, slack = _wrapped(bearings[part] - bearings[host]), 0.3 / near[host]
    behind = np.hypot(own[:, 0], own[:, 1])[part] - near[host]
    shadowed = (turn > right[host] - slack) & (turn < left[host] + slack) & (behind > 0)
    shadowed &= (behind < depths[host]) & (segments.bottom - segments.ground > _FLOATING)[part]
    within = segments.shares(own, (host, part), 0.1) > 0.7
    (fits,) = np.nonzero(shadowed | within)
    fits = fits[np.argsort(behind[fits], kind="stable")]
    return _joined(segments, into, np.column_stack([host, part, within])[fits])


def _joined(segments: Segments, into: Array, offers: Array) -> Array:
    """Offers are rows of host, part, and whether that is within it. Others must keep it a car."""
    parents = into.tolist()

    def whole_of(one: int) -> int:
        while parents[one] != one:
            one = parents[one]
        return one

    outlines: dict[int, Array] = {}
    for host, part, within in offers.tolist():
        whole = whole_of(host)
        if parents[part] == part != whole:
            both = np.concatenate([outlines.get(k, segments.outline(k)) for k in (whole, part)])
            if within or (footprint.fit(both)[LENGTH:] < _CAR).all():
                parents[part], outlines[whole] = whole, both
    return np.array([whole_of(one) for one in parents], int)


def _legs(segments: Segments, into: Array) -> Array:
    """A planar scanner sees a walker as two small things a stride apart."""
    own, alone = segments.footprints, into == np.arange(len(into))
    (legs,) = np.nonzero((own[:, LENGTH] < _LEG) & (segments.count > 1) & alone)
    reach = np.full(len(legs), _STRIDE / 2)
    one, other = near_pairs(own[legs], reach, own[legs], reach)
    one, other = legs[one[one != other]], legs[other[one != other]]
    best = least_of_each(one, np.hypot(*(own[one, :2] - own[other, :2]).T))
    own_number, nearest = np.arange(len(into)), np.arange(len(into))
    nearest[one[best]] = other[best]
    first = np.where(nearest[nearest] == own_number, np.minimum(own_number, nearest), own_number)
    return first[into]


def _wrapped(angles: Array) -> Array:
    return angles - math.tau * np.rint(angles / math.tau)
