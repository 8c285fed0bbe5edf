"""Finds the small things near the robot that move: people, a follower, and its own posts.

Rays clear a passer-by from the map, but not one who hides the floor that they have crossed. So
small free-standing clusters, or *blobs*, are tracked from scan to scan, and one that travels is
not drawn: from then on, nor in the scans that it has already been in.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.laser_slam.oriented_scan import NO_BLOB
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stamps import SECOND

_RANGE = 4.0
"""Metres. Further off, a person hides little, and rays from elsewhere clear their trail."""
_GAP, _WIDTH = 0.2, 0.7
"""Metres between neighbouring points that end a segment, and the most across a blob: a stride."""
_NEXT_RAY = 0.05
"""Metres, and as many radians more, within which a nearer point may hide part of a segment."""
_GATE = 0.45
"""Metres that a blob may move between two scans, as a runner does at 5 Hz."""
_TRAVEL = 0.75
"""Metres from where it was first seen. No change of view moves a still blob further than that."""
_MEMORY, _SETTLED = 1.0, 5.0
"""Seconds that a hidden blob is remembered, and after which one that stands is furniture again."""
_PROBATION = 1.0
"""Seconds for which a new blob beside a moving one is taken for its other leg."""
_HOP, _SAME_POINT = 0.1, 0.06
"""Metres. A longer step onto points that were there before is a hop between the legs of chairs."""
_MOST_TRACKS, _RECENT_POINTS = 48, 4096
_TRACK = np.dtype(
    [
        ("id", np.int64),
        ("place", complex),
        ("rest", complex),
        ("seen", float),
        ("travelled", float),
    ]
)
"""`rest` is where it was first seen, or had last `travelled` to. The times are in seconds."""


class MoverFilter:
    def __init__(self) -> None:
        self._tracks = np.zeros(_MOST_TRACKS, _TRACK)
        self._tracks["seen"] = -math.inf
        self._recent = np.zeros(0, complex)
        """The last scans' still points. Places are complex numbers, in odometry's frame."""

    def marked(self, tracked: TrackedScan) -> TrackedScan:
        """With its blobs labelled, and those that move listed."""
        scan, (x, y, yaw) = tracked.oriented_scan, tracked.local_from_base
        place, turn = complex(x, y), complex(math.cos(yaw), math.sin(yaw))
        points = place + turn * scan.surfaces.view(np.complex64)[:, 0].astype(complex)
        labels, centres = _blobs(points, place + turn * complex(*scan.origin))
        if len(centres):
            now = tracked.stamp / SECOND
            moving, exposed = _follow(self._tracks, centres, now, labels, points, self._recent)
            points = points[(labels[:, None] != moving).all(axis=1)] if len(moving) else points
            tracked = tracked._replace(
                oriented_scan=scan._replace(blobs=labels),
                moving=tuple(moving.tolist()),
                exposed=tuple(exposed.tolist()),
            )
        self._recent = np.concatenate([points, self._recent[:_RECENT_POINTS]])
        return tracked


@kernel
def _blobs(points: Array, origin: complex) -> tuple[Array, Array]:
    """The blob of each point, and the blobs' centres. The last ray is next to the first."""
    count = len(points)
    labels = np.full(count, NO_BLOB, np.int32)
    centres, sizes, found = np.zeros(count, np.complex128), np.zeros(count), 0
    starts = [at for at in range(count) if _length(points[at] - points[at - 1]) > _GAP]
    if count and not starts and _length(points[count // 2] - points[0]) < _WIDTH:
        starts.append(0)
    # A segment that is partly hidden may be a piece of wall, so it can only join a blob: a far leg.
    for hidden in (False, True):
        for number, first in enumerate(starts):
            size = (starts[(number + 1) % len(starts)] - first - 1) % count + 1
            centre, width = 0j, 0.0
            for at in range(first, first + size):
                centre += points[at % count] / size
                width = max(width, _length(points[at % count] - points[first]))
            last = (first + size - 1) % count
            if width > _WIDTH or _length(centre - origin) > _RANGE:
                continue
            if hidden != (
                _hides(points[first - 1] - origin, points[first] - origin)
                or _hides(points[(last + 1) % count] - origin, points[last] - origin)
            ):
                continue
            blob = 0
            while blob < found and _length(centres[blob] - centre) > _WIDTH:
                blob += 1
            if not hidden:
                found, sizes[blob] = max(found, blob + 1), sizes[blob] + size
                centres[blob] += (centre - centres[blob]) * (size / sizes[blob])
            for at in range(first, first + size if blob < found else first):
                labels[at % count] = blob
    return labels, centres[:found]


@kernel
def _follow(
    tracks: Array, centres: Array, now: float, labels: Array, points: Array, recent: Array
) -> tuple[Array, Array]:
    """Turns `labels` into ids. Returns the ids that move, and those that have just begun to."""
    ids = np.full(len(centres) + 1, NO_BLOB)
    moving, exposed = np.zeros(len(ids), np.bool_), np.zeros(len(ids), np.bool_)
    for blob in range(min(len(centres), _MOST_TRACKS)):
        track = tracks[_track_of(tracks, centres, blob, now)]
        born = track.seen < now - _MEMORY
        if (
            born
            and _by_a_mover(tracks, centres[blob], now)
            and not _were_there(points, labels, blob, recent)
        ):
            track.travelled = now - _SETTLED + _PROBATION
        was_moving = now - track.travelled < _SETTLED
        step = centres[blob] - track.place
        if _length(step) > _HOP and _were_there(points, labels, blob, recent):
            track.rest += step
        if _length(centres[blob] - track.rest) > (_GAP if was_moving else _TRAVEL):
            track.rest, track.travelled, exposed[blob] = centres[blob], now, not was_moving
        track.place, track.seen = centres[blob], now
        ids[blob], moving[blob] = track.id, was_moving or exposed[blob]
    for at in range(len(labels)):
        labels[at] = ids[labels[at]]
    return ids[moving], ids[exposed]


@kernel
def _track_of(tracks: Array, centres: Array, blob: int, now: float) -> int:
    """The nearest track, unless it is nearer to another blob. Or else a new one."""
    nearest, gap, oldest, last_id = -1, _GATE, 0, 0
    for at in range(len(tracks)):
        apart = _length(tracks[at].place - centres[blob])
        if apart < gap and now - tracks[at].seen < _MEMORY:
            nearest, gap = at, apart
        oldest = at if tracks[at].seen < tracks[oldest].seen else oldest
        last_id = max(last_id, tracks[at].id)
    for other in range(len(centres) if nearest >= 0 else 0):
        if other != blob and _length(tracks[nearest].place - centres[other]) < gap:
            nearest = -1
            break
    if nearest >= 0:
        return nearest
    track = tracks[oldest]
    track.id, track.seen, track.travelled = last_id + 1, -math.inf, -math.inf
    track.place = track.rest = centres[blob]
    return oldest


@kernel
def _by_a_mover(tracks: Array, place: complex, now: float) -> bool:
    for track in tracks:
        lately = now - track.seen < _MEMORY and now - track.travelled < _MEMORY
        if lately and _length(track.place - place) < 2 * _WIDTH:
            return True
    return False


@kernel
def _were_there(points: Array, labels: Array, blob: int, recent: Array) -> bool:
    """Whether over two thirds of a blob's points lie on recent ones."""
    balance = 0
    for at in range(len(points)):
        if labels[at] == blob:
            balance -= 2
            for other in recent:
                if _length(other - points[at]) < _SAME_POINT:
                    balance += 3
                    break
    return balance > 0


@kernel
def _hides(ray: complex, other: complex) -> bool:
    near, far = _length(ray), _length(other)
    turned = ray * other.conjugate()
    return near < far and turned.real > 0 and abs(turned.imag) < _NEXT_RAY * (1 + near) * far


@kernel
def _length(ray: complex) -> float:
    return math.sqrt(ray.real**2 + ray.imag**2)
