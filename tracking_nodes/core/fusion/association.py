"""Which segments belong to which track."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.footprint import LENGTH
from tracking_nodes.core.fusion.frustum_association import Frustum
from tracking_nodes.core.fusion.segments import VEHICLE, Segments, is_vehicle_sized
from tracking_nodes.core.fusion.track import FASTEST, ObjectTrack

_MARGIN = 0.25
"""Metres round a predicted footprint that count as inside. More takes in its neighbours."""
_MAX_GATE = 1.2
"""Metres. A cap on the 3-sigma gate round a prediction, however long the track was unseen."""
_FORBIDDEN_COST = 1e6
"""Of a pair that is outside the gate. Any value above `_MAX_COST` would do."""
_MAX_COST = 6.0
"""The cost of leaving a track unmatched. More swaps identities; less breaks tracks."""
_MIN_HITS_TO_SPLIT = 4
"""Sweeps. A younger track's prediction is too uncertain to split a segment by."""


class Expected:
    """The tracks' predictions as arrays, from the sensor."""

    def __init__(self, tracks: Sequence[ObjectTrack], origin: Array) -> None:
        self.tracks = tracks
        self.footprints = np.array([track.offset for track in tracks]).reshape(-1, 5)
        table = np.array(
            [
                (*t.filter.x[:2], *t.middle, t.filter.P[0, 0], t.count, t.top, t.hits, t.unseen)
                for t in tracks
            ]
        ).reshape(-1, 9)
        self.placed = self.footprints.copy()
        """The same in the fixed frame."""
        self.placed[:, :2] += table[:, :2]
        anchors = table[:, :2] - origin[:2]
        self.footprints[:, :2] += anchors
        self.middles = anchors + table[:, 2:4]
        self.variance, self.count, top, self.hits, self.unseen = table[:, 4:].T
        self.top = top - origin[2]
        self.known = np.array([bool(t.has_moved or t.label or t.walker) for t in tracks], bool)
        """Whether motion or the camera has shown it to be an object of its own."""


def split(
    segments: Segments, expected: Expected, fixed: Collection[int], background: Array
) -> Array | None:
    """New numbers for the columns where objects have come to touch; None if none have.

    Segments in `fixed` are left alone. From those that are `background`, objects are cut out.
    """
    sizes = np.diff(segments.starts)
    held = segments.shares(expected.footprints, _MARGIN) * sizes
    present = (held >= 2) & (held >= 0.5 * held.max(axis=1, initial=0)[:, None])
    present &= ((expected.hits >= _MIN_HITS_TO_SPLIT) & (expected.unseen < 0.5))[:, None]
    numbers, fresh = None, itertools.count(len(segments))
    for segment in np.flatnonzero(present.any(axis=0)).tolist():
        length = segments.footprints[segment, LENGTH]
        (rivals,) = np.nonzero(present[:, segment])
        outgrown = background[segment] or length > 2 * expected.footprints[rivals, LENGTH].max() + 1
        if segment in fixed or (len(rivals) < 2 and not outgrown):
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


def _distinct(expected: Expected, rivals: Array, length: float) -> list[int]:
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
    for rival in sorted(rivals.tolist(), key=lambda k: -expected.count[k]):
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
    own = segments.footprints
    inside = segments.shares(expected.footprints, _MARGIN)
    apart = cdist(expected.middles, own[:, :2])
    variance, lengths = expected.variance[:, None], expected.footprints[:, LENGTH, None]
    reach = np.where(
        expected.hits < 2, FASTEST * seconds, np.sqrt(9 * expected.variance).clip(max=_MAX_GATE)
    )[:, None]
    unlike = np.abs(np.log(expected.count[:, None] / segments.count))
    unlike += 2 * np.abs(expected.top[:, None] - segments.top).clip(max=1)
    spread = variance + (0.15 + 0.2 * np.maximum(lengths, own[:, LENGTH])) ** 2
    costs = 1.5 * np.log1p(apart**2 / spread) + 0.7 * unlike + 1.5 * (1 - inside)
    costs -= (0.15 * np.minimum(expected.hits, 10) + expected.known - expected.unseen)[:, None]
    for segment, frustum in matches.items():
        costs[:, segment] -= [1.5 * (track.label == frustum.label) for track in expected.tracks]
    possible = (inside > 0.1) | ((apart < reach + 0.4) & (unlike < 2))
    costs[~(possible & usable)] = _FORBIDDEN_COST
    for k, segment in pinned.items():
        costs[k], costs[:, segment] = _FORBIDDEN_COST, _FORBIDDEN_COST
        costs[k, segment] = 0.0
    pairs = zip(*linear_sum_assignment(np.minimum(costs, _MAX_COST)), strict=True)
    found = {int(k): [int(segment)] for k, segment in pairs if costs[k, segment] < _MAX_COST}

    owner = {main: k for k, (main,) in found.items()}
    hosts = is_vehicle_sized(expected.footprints)
    lesser = (segments.top < expected.top[:, None] + 0.4) & ~segments.upright()
    completed = np.array([track.is_completed for track in expected.tracks], bool)
    parts = (inside > 0.7) & (lesser | completed[:, None])
    for k, segment in np.argwhere(parts & hosts[:, None]).tolist():
        rival = owner.get(segment, -1)
        if k not in found or rival == k or segment in matches or rival in pinned:
            continue
        if rival < 0 or (found.get(rival) == [segment] and _is_part(expected, rival, k)):
            found.pop(rival, None)
            found[k].append(segment)
            owner[segment] = k
    return found


def _is_part(expected: Expected, part: int, whole: int) -> bool:
    if expected.footprints[part, LENGTH] > expected.footprints[whole, LENGTH]:
        return False
    small, large = expected.tracks[part], expected.tracks[whole]
    alongside = math.dist(small.velocity, large.velocity) < 0.3 * large.speed
    return bool(not expected.known[part] or (alongside and not small.label))
