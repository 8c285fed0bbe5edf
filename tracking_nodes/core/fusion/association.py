"""Which segments belong to which track."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.footprint import LENGTH
from tracking_nodes.core.fusion.frustum_association import Frustum
from tracking_nodes.core.fusion.pairs import cheapest
from tracking_nodes.core.fusion.segments import VEHICLE, Segments, is_vehicle_sized
from tracking_nodes.core.fusion.track import FASTEST, ObjectTrack

_MARGIN = 0.25
"""Metres round a predicted footprint that count as inside. More takes in its neighbours."""
_MAX_GATE = 1.2
"""Metres. A cap on the 3-sigma gate round a prediction, however long the track was unseen."""
_MAX_COST = 6.0
"""The cost of leaving a track unmatched. More swaps identities; less breaks tracks."""
_MIN_HITS_TO_SPLIT = 4
"""Sweeps. A younger track's prediction is too uncertain to split a segment by."""


class Expected:
    """The tracks' predictions as arrays, from the sensor."""

    def __init__(self, tracks: Sequence[ObjectTrack], origin: Array) -> None:
        self.tracks = tracks
        self.footprints = np.array([track.offset for track in tracks]).reshape(-1, 5)
        states = np.array([t.filter.x for t in tracks]).reshape(-1, 4)
        rows = [(*t.middle, t.filter.P[0, 0], t.count, t.top, t.hits, t.unseen) for t in tracks]
        table = np.array(rows).reshape(-1, 7)
        self.placed = self.footprints.copy()
        """The same in the fixed frame."""
        self.placed[:, :2] += states[:, :2]
        anchors = states[:, :2] - origin[:2]
        self.footprints[:, :2] += anchors
        self.middles = anchors + table[:, :2]
        self.variance, self.count, top, self.hits, self.unseen = table[:, 2:].T
        self.top = top - origin[2]
        self.known = np.array([bool(t.has_moved or t.label or t.walker) for t in tracks], bool)
        """Whether motion or the camera has shown it to be an object of its own."""


def split(
    segments: Segments, expected: Expected, fixed: Collection[int], background: Array
) -> Array | None:
    """New numbers for the columns where objects have come to touch; None if none have.

    Segments in `fixed` are left alone. From those that are `background`, objects are cut out.
    """
    pairs = segments.near(expected.footprints, footprint.radii(expected.footprints, _MARGIN))
    track, under = pairs
    held = segments.shares(expected.footprints, pairs, _MARGIN)
    held = np.rint(held * np.diff(segments.starts)[under])
    present = (held >= 2) & (held >= 0.5 * _most(track, held, len(expected.tracks))[track])
    present &= ((expected.hits >= _MIN_HITS_TO_SPLIT) & (expected.unseen < 0.5))[track]
    shared = np.bincount(under[present], minlength=len(segments)) > 1
    claims = defaultdict(list)
    claiming = present & (shared[under] | expected.known[track])
    for segment, k in zip(under[claiming].tolist(), track[claiming].tolist(), strict=True):
        claims[segment].append(k)
    numbers, fresh = None, itertools.count(len(segments))
    for segment, rivals in sorted(claims.items()):
        if segment in fixed or (background[segment] and not expected.known[rivals].any()):
            continue
        length = segments.footprints[segment, LENGTH]
        outgrown = background[segment] or length > 2 * expected.footprints[rivals, LENGTH].max() + 1
        if len(rivals) < 2 and not outgrown:
            continue
        owners = _distinct(expected, rivals, length)
        owners = [k for k in owners if expected.known[k]] if background[segment] else owners
        if not owners or (len(owners) < 2 and not expected.known[owners[0]]):
            continue
        outline = segments.outline(segment)
        apart = np.array([footprint.distances(expected.footprints[k], outline) for k in owners])
        parts = np.array([next(fresh) for _ in owners])[apart.argmin(axis=0)]
        if outgrown:
            parts[apart.min(axis=0) > _MARGIN] = segment
        elif len(owners) < 2:
            continue
        numbers = segments.numbers.copy() if numbers is None else numbers
        numbers[segments.members(segment)] = parts
    return numbers


def _most(groups: Array, values: Array, count: int) -> Array:
    found = np.zeros(count)
    np.maximum.at(found, groups, values)
    return found


def _distinct(expected: Expected, rivals: list[int], length: float) -> list[int]:
    """Those of the tracks that are not parts of a larger one among them."""

    def apart(a: int, b: int) -> bool:
        first, second = expected.tracks[a], expected.tracks[b]
        if footprint.distances(expected.footprints[a], expected.footprints[b][None])[0] < 0:
            return False
        if first.label and second.label:
            return True
        if not (expected.known[a] or expected.known[b]):
            return length > VEHICLE[0] and expected.count[b] > 0.1 * expected.count[a]
        return (
            min(first.speed, second.speed) < 2.5 or math.dist(first.velocity, second.velocity) > 1
        )

    chosen: list[int] = []
    for rival in sorted(rivals, key=lambda k: -expected.count[k]):
        if all(apart(other, rival) for other in chosen):
            chosen.append(rival)
    return chosen


def assign(
    segments: Segments,
    expected: Expected,
    usable: Array,
    matches: Mapping[int, Frustum],
    seconds: float,
    pinned: Mapping[int, int],
) -> dict[int, list[int]]:
    """By track: its segments, the main one first. Only `usable` segments can be a main one.

    `pinned` gives the segments that are already known to be a track's.
    """
    reach = 0.4 + np.where(
        expected.hits < 2, FASTEST * seconds, np.sqrt(9 * expected.variance).clip(max=_MAX_GATE)
    )
    off_centre = np.hypot(*(expected.middles - expected.footprints[:, :2]).T)
    radii = np.maximum(footprint.radii(expected.footprints, _MARGIN), reach + off_centre)
    track, segment = pairs = segments.near(expected.footprints, radii)
    inside = segments.shares(expected.footprints, pairs, _MARGIN)
    costs = _costs(segments, expected, pairs, inside, reach)
    for k in np.flatnonzero(_marked(matches, len(segments))[segment]).tolist():
        costs[k] -= 1.5 * (expected.tracks[track[k]].label == matches[segment[k]].label)
    free = usable & ~_marked(pinned.values(), len(segments))
    costs[~free[segment] | _marked(pinned, len(expected.tracks))[track]] = np.inf
    chosen = cheapest(track, segment, costs, _MAX_COST)
    owner = dict(zip(segment[chosen].tolist(), track[chosen].tolist(), strict=True))
    owner |= {main: k for k, main in pinned.items()}
    found = dict(sorted((k, [main]) for main, k in owner.items()))

    lesser = (segments.top[segment] < expected.top[track] + 0.4) & ~segments.upright()[segment]
    completed = np.array([one.is_completed for one in expected.tracks], bool)
    parts = (inside > 0.7) & (lesser | completed[track])
    parts &= is_vehicle_sized(expected.footprints)[track]
    for k, part in sorted(zip(track[parts].tolist(), segment[parts].tolist(), strict=True)):
        rival = owner.get(part, -1)
        if k not in found or rival == k or part in matches or rival in pinned:
            continue
        if rival < 0 or (found.get(rival) == [part] and _is_part(expected, rival, k)):
            found.pop(rival, None)
            found[k].append(part)
            owner[part] = k
    return found


def _costs(
    segments: Segments, expected: Expected, pairs: tuple[Array, Array], inside: Array, reach: Array
) -> Array:
    """Of each pair of a track and a segment. Infinite outside the track's gate."""
    track, segment = pairs
    own = segments.footprints.take(segment, axis=0)
    apart = np.hypot(*(expected.middles.take(track, axis=0) - own[:, :2]).T)
    unlike = np.abs(np.log(expected.count[track] / segments.count[segment]))
    unlike += 2 * np.abs(expected.top[track] - segments.top[segment]).clip(max=1)
    lengths = np.maximum(expected.footprints[track, LENGTH], own[:, LENGTH])
    spread = expected.variance[track] + (0.15 + 0.2 * lengths) ** 2
    costs = 1.5 * np.log1p(apart**2 / spread) + 0.7 * unlike + 1.5 * (1 - inside)
    costs -= (0.15 * np.minimum(expected.hits, 10) + expected.known - expected.unseen)[track]
    return np.where((inside > 0.1) | ((apart < reach[track]) & (unlike < 2)), costs, np.inf)


def _marked(indices: Iterable[int], count: int) -> Array:
    marks = np.zeros(count, bool)
    marks[list(indices)] = True
    return marks


def _is_part(expected: Expected, part: int, whole: int) -> bool:
    if expected.footprints[part, LENGTH] > expected.footprints[whole, LENGTH]:
        return False
    small, large = expected.tracks[part], expected.tracks[whole]
    alongside = math.dist(small.velocity, large.velocity) < 0.3 * large.speed
    return bool(not expected.known[part] or (alongside and not small.label))
