"""Confirms motion by free space: what moves enters or leaves a place that a sweep sees through.

Before a moving LiDAR, a ring's trace on a hedge or a guard rail seems to travel along, and so does
a stretch of wall between two shadows. No ray ever passes through the places where they are.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion.track import ObjectTrack
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.range_view import SEEN_THROUGH, RangeView, SensorModel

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
        tracks: Iterable[tuple[ObjectTrack, Array]],
        points: Array,
        origin: Array,
        seconds: float,
    ) -> None:
        """Confirms the tracks that move. Each comes with a point of each of its columns.

        All points are from `origin`, the sensor's place in the fixed frame.
        """
        self._now += seconds
        while len(self._past) > 1 and self._now - self._past[0].time > _LOOK_BACK:
            self._past.popleft()
        now = _Seen(self._now, origin, RangeView.of(points, _LIDAR, _at(origin)))
        parked = all(math.dist(one.origin, origin) < _VIEW_CHANGE for one in self._past)
        for track, own in tracks:
            if self._has_moved(track, own.astype(np.float32), now):
                track.confirm_motion(_CONFIRMED_FOR)
            elif parked:
                track.confirm_motion(_COAST)
        if not self._past or self._now - self._past[-1].time >= _INTERVAL:
            self._past.append(now)

    def _has_moved(self, track: ObjectTrack, own: Array, now: _Seen) -> bool:
        least, velocity = max(_FEWEST, _LEAST_SHARE * len(own)), np.array([*track.velocity, 0])
        for past in self._past:
            if _seen_through(past.view, own, now.origin) >= least:
                return True
            ago = now.time - past.time
            if (
                ago <= track.age
                and _seen_through(now.view, own, now.origin - velocity * ago) >= least
            ):
                return True
        return False


def _seen_through(view: RangeView, points: Array, origin: Array) -> int:
    return np.count_nonzero(view.compare(points, _at(origin), _MARGIN) == SEEN_THROUGH)


def _at(origin: Array) -> Array:
    return matrices.rigid(np.eye(3), origin)
