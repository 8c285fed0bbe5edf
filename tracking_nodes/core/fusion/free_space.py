"""Confirms motion by free space: what moves enters or leaves a place that a sweep sees through.

Before a moving LiDAR, a ring's trace on a hedge or a guard rail seems to travel along, and so does
a stretch of wall between two shadows. No ray ever passes through the places where they are.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion.track import ObjectTrack
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.range_view import ON_SURFACE, SEEN_THROUGH, RangeView, SensorModel

_LOOK_BACK, _INTERVAL = 1.3, 0.19
"""Seconds of past sweeps, and between them."""
_FEWEST, _LEAST_SHARE = 2, 0.15
"""Of an object's columns that must have been seen through. One may be a leaf."""
_CONFIRMED_FOR, _COAST = 2.0, 0.4
"""Seconds for which a mover needs no new evidence; and without any, for a sweep that misses it."""
_VIEW_CHANGE = 0.5
"""Metres that the sensor must have moved since the oldest sweep, for anything to seem to move."""
_MARGIN = 0.15
"""Metres by which the rays round a near column must pass it. A column is a voxel wide."""
_LIDAR = SensorModel.lidar(math.inf)


class _Seen(NamedTuple):
    time: float
    origin: Array
    view: RangeView


class FreeSpace:
    def __init__(self) -> None:
        self._past: deque[_Seen] = deque()
        self._now = 0.0

    def forget(self) -> None:
        self._past.clear()

    def check(
        self,
        tracks: Sequence[ObjectTrack],
        columns: Sequence[Array],
        points: Array,
        origin: Array,
        seconds: float,
    ) -> None:
        """Confirms the tracks that move. `columns` has a point of each of a track's columns.

        All points are from `origin`, the sensor's place in the fixed frame.
        """
        self._now += seconds
        while len(self._past) > 1 and self._now - self._past[0].time > _LOOK_BACK:
            self._past.popleft()
        now = _Seen(
            self._now, origin, RangeView.of(points, _LIDAR, matrices.rigid(np.eye(3), origin))
        )
        parked = all(math.dist(one.origin, origin) < _VIEW_CHANGE for one in self._past)
        for track, moved in zip(tracks, self._have_moved(tracks, columns, now), strict=True):
            if moved or parked:
                track.confirm_motion(_CONFIRMED_FOR if moved else _COAST)
        if not self._past or self._now - self._past[-1].time >= _INTERVAL:
            self._past.append(now)

    def _have_moved(
        self, tracks: Sequence[ObjectTrack], columns: Sequence[Array], now: _Seen
    ) -> Array:
        """Whether each is where a past sweep saw through, or has left a place now seen through."""
        if not (tracks and self._past):
            return np.zeros(len(tracks), bool)
        sizes, places = np.array([len(own) for own in columns]), np.concatenate(columns)
        ago = np.array([now.time - past.time for past in self._past])
        velocities = np.array([(*track.velocity, 0) for track in tracks]).repeat(sizes, axis=0)
        earlier = (places - np.multiply.outer(ago, velocities)).astype(np.float32)
        pose, places = now.view.fixed_from_sensor, places.astype(np.float32)
        both = (np.concatenate([places, then]) for then in earlier)
        seen = [
            past.view.compare(one, pose, _MARGIN)
            for past, one in zip(self._past, both, strict=True)
        ]
        entered, before = np.hsplit(np.array(seen), 2)
        left = now.view.compare(earlier.reshape(-1, 3), pose, _MARGIN).reshape(entered.shape)
        # Without a return there before, the place may be only the air beside a kerb or a hedge.
        vacated = (left == SEEN_THROUGH) & (before == ON_SURFACE)
        through = np.array([entered == SEEN_THROUGH, vacated])
        counts = np.add.reduceat(through, sizes.cumsum() - sizes, axis=2, dtype=int)
        counts[1] *= ago[:, None] <= [track.age for track in tracks]
        return counts.max(axis=(0, 1)) >= np.maximum(_FEWEST, _LEAST_SHARE * sizes)
