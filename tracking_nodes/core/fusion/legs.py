"""The clusters of a planar scan that may be legs or torsos, and the bodies that they could make."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_GAP, _GAP_IN_RAYS = 0.06, 1.5
"""Returns this many metres plus this many ray spacings apart are one cluster."""
_SKIPPED = 3
"""Rays that a cluster bridges, since a blade of grass or a lost return would cut a leg in two."""
_GRASS, _SHIN = 0.025, 0.08
"""Metres across the rays that a cluster covers: up to the first it is no leg, from the second."""
_LEG, _TORSO = 0.27, 0.7
"""Metres: the widest leg in trousers, and the widest body with its arms."""
_NOTCH = 0.025
"""Metres. The least depth of the dent between two legs that touch: above a scanner's noise."""
_STRIDE, _STANCE = 0.85, 0.45
"""Metres between the middles of two legs: the most of a walker's, and of someone who stands."""
_ELBOW_ROOM = 0.6
"""Metres round a body within which other things make it likelier to be furniture."""
_FEWEST_RETURNS = 6
"""Of a far body whose shape and motion count as evidence. Fewer come and go on any clutter."""
_MOST_CLUSTERS = 100
"""The nearest so many are used, which bounds a scan's time."""


class Bodies(NamedTuple):
    """Each cluster alone, and each pair within a stride. Positions are from the sensor."""

    points: Array
    clusters: Array
    """For each point: its cluster."""
    parts: Array
    """(n, 2): the clusters of each. A single one is given twice."""
    centres: Array
    spans: Array
    """From one part to the other, as a complex number."""
    solid: Array
    """How many of its parts are thick enough for a leg: from 0 to 2."""
    whole: Array
    """Whether it is two parts, or one that is too wide for a leg."""
    free: Array
    """Whether each part stands before its background, so that its edges are its own."""
    plain: Array
    """Whether it is free, and has enough returns to be judged by."""
    stands: Array
    """Whether it looks like two legs side by side."""
    thick: Array
    """Which points are of something thicker than grass."""
    background: Array
    """Which points are of something wider than a person."""

    def is_alone(self, body: int) -> bool:
        """Whether nothing else stands near it."""
        first, second = self.parts[body]
        others = self.points[self.thick & (self.clusters != first) & (self.clusters != second)]
        return not (np.hypot(*(others - self.centres[body]).T) < _ELBOW_ROOM).any()

    def points_of(self, body: int) -> Array:
        first, second = self.parts[body]
        return self.points[(self.clusters == first) | (self.clusters == second)]


def find_bodies(points: Array) -> Bodies | None:
    """`points` are x and y from the sensor. None if they are too few."""
    bearings = np.arctan2(points[:, 1], points[:, 0])
    order = np.argsort(bearings)
    points, steps = points[order].astype(float), np.diff(bearings[order])
    if not len(steps := steps[steps > 1e-5]):
        return None
    spacing = float(np.sort(steps)[len(steps) // 4])
    places = points @ (1, 1j)
    start = int(np.abs(places - np.roll(places, 1)).argmax())
    points, places = np.roll(points, -start, axis=0), np.roll(places, -start)
    clusters = _cluster(places, spacing)
    x, y, count, width, hidden = _measure(places, clusters, spacing).T
    ranges = np.hypot(x, y)
    covered = count * spacing * ranges
    background = (width >= _TORSO)[clusters]
    (kept,) = np.nonzero((covered > _GRASS) & (width < _TORSO) & (count >= 2) & (hidden < 2))
    kept = kept[np.argsort(ranges[kept])[:_MOST_CLUSTERS]]
    middles, width, free = (x + 1j * y)[kept], width[kept], hidden[kept] == 0
    solid = np.minimum((covered[kept] - _GRASS) / (_SHIN - _GRASS), 1)
    narrow = width < _LEG
    pairs = (np.abs(middles[:, None] - middles) < _STRIDE) & narrow[:, None] & narrow
    a, b = np.nonzero(np.triu(pairs) | np.eye(len(kept), dtype=bool))
    middle, spans, paired = (middles[a] + middles[b]) / 2, middles[b] - middles[a], a != b
    centres, parts = np.column_stack([middle.real, middle.imag]), kept[np.column_stack([a, b])]

    leg = free & (solid == 1) & (count[kept] >= 3)
    stands = paired & leg[a] & leg[b] & (np.abs(spans) < _STANCE)
    thick = (covered > 2 * _GRASS)[clusters]
    whole, total = paired | ~narrow[a], solid[a] + solid[b] * (paired | ~narrow[a])
    free = free[a] & free[b]
    resolved = np.abs(middle) * spacing < _SHIN / 2
    plain = free & (resolved | (count[kept[a]] + count[kept[b]] * paired >= _FEWEST_RETURNS))
    return Bodies(
        points,
        clusters,
        parts,
        centres,
        spans,
        total,
        whole,
        free,
        plain,
        stands,
        thick,
        background,
    )


@kernel
def _cluster(points: Array, spacing: float) -> Array:
    """Each point's cluster. They are in order of bearing, and the last is not next to the first."""
    clusters = np.empty(len(points), np.int64)
    found = 0
    for i in range(len(points)):
        gap = _GAP + _GAP_IN_RAYS * spacing * abs(points[i])
        clusters[i] = found
        for before in range(max(i - _SKIPPED, 0), i):
            if abs(points[i] - points[before]) < gap:
                clusters[i] = clusters[before]
        if clusters[i] == found:
            found += 1
    for members in _members(clusters):
        notch = _notch(points[members])
        if notch:
            clusters[members[notch:]] = found
            found += 1
    return clusters


@kernel
def _members(clusters: Array) -> list[Array]:
    order, ends = np.argsort(clusters, kind="mergesort"), np.cumsum(np.bincount(clusters))
    return [order[ends[k - 1] if k else 0 : ends[k]] for k in range(len(ends))]


@kernel
def _notch(outline: Array) -> int:
    """Where two legs that touch meet: a dent between two bulges. 0 if there is none."""
    count, chord = len(outline), outline[-1] - outline[0]
    if count < 8 or not 2 * _SHIN < abs(chord) < 2 * _LEG:
        return 0
    bulges = np.imag((outline - outline[0]) / chord) * abs(chord)
    bulges = (bulges[:-1] + bulges[1:]) / 2
    best, deepest = 0, _NOTCH
    for k in range(count // 4, count - 1 - count // 4):
        depth = min(bulges[:k].max(), bulges[k + 1 :].max()) - bulges[k]
        if depth > deepest:
            best, deepest = k + 1, depth
    return best


@kernel
def _measure(points: Array, clusters: Array, spacing: float) -> Array:
    """Of each cluster: x, y, count, width, and at how many ends the next ray meets a nearer one."""
    table = np.zeros((clusters.max() + 1, 5))
    for cluster, members in enumerate(_members(clusters)):
        own = points[members]
        middle, hidden = own.mean(), 0
        for end, side in ((members[0], -1), (members[-1], 1)):
            edge, beside = points[end], points[(end + side) % len(points)]
            next_ray = abs(np.angle(beside / edge)) < 2.5 * spacing
            hidden += next_ray and abs(beside) < abs(edge) - _LEG
        row = table[cluster]
        row[0], row[1], row[2] = middle.real, middle.imag, len(own)
        row[3], row[4] = np.abs(own - own[0]).max(), hidden
    return table
