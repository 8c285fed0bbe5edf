"""Confirms what keeps its speed among the stars. Time is counted in frames."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.constant_velocity import ConstantVelocityFilter
from tracking_nodes.core.sky.blobs import SkyBlob
from tracking_nodes.core.sky.parameters import SkyParameters

_GATE = 3.5
"""Sigmas from a track's prediction. Less drops true hits; more takes in noise peaks."""
_ACCELERATION, _ACCELERATION_PER_SPEED = 0.03, (0.04, 0.01)
"""By how much the velocity may change in a frame: in pixels, and as shares of the lower and the
higher of its speeds, in the image and among the stars."""
_SEED_FRAMES = 2
"""Past frames whose blobs may start a track. Two bridge one miss; more add chance pairs."""
_MISSES, _TARGET_MISSES = {2: 2, 3: 4}, 6
"""Frames for which a track may go unseen, as behind a star: by its hits, and with more."""
_TRAVEL, _SLOWEST = 2.0, 0.25
"""A target has gone this many of a star's sigmas, at this many pixels a frame or more."""
_SOFT, _STEADY = 0.5, 0.55
"""Its least softness, and the least share of its frames that show it."""
_GAZE_SPEED = 3.0
"""Pixels a frame by which a target may stray from the mount that follows it."""


@dataclass(eq=False)
class SkyTrack:
    point: ConstantVelocityFilter
    """Among the stars."""
    blob: SkyBlob
    origin: Array
    age: float
    softness: float
    """The sum over its hits."""
    extent: float = 0.0
    """How drawn out its blobs were. What is left of a star wanders as far, or along its trail."""
    hits: int = 2
    looks: int = 2
    misses: int = 0
    id: int = 0
    """0 until it is confirmed."""


class _Seeds(NamedTuple):
    time: float
    offset: Array
    blobs: list[SkyBlob]


class SkyTracks:
    def __init__(self) -> None:
        self.confirmed = 0
        self.clear()

    def clear(self) -> None:
        self._tracks: list[SkyTrack] = []
        self._seeds: deque[_Seeds] = deque(maxlen=_SEED_FRAMES)
        self._time, self._offset = 0.0, np.zeros(2)

    def update(
        self, blobs: list[SkyBlob], shift: Array, frames: float, width: float, rules: SkyParameters
    ) -> list[SkyTrack]:
        """The stars have moved by `shift` in `frames`. Returns the targets that were seen."""
        self._time, self._offset = self._time + frames, self._offset + shift
        free = self._follow(blobs, frames, width)
        for seeds in self._seeds:
            self._pair(seeds, free, width, rules.max_speed)
        self._seeds.append(_Seeds(self._time, self._offset, free))
        for track in self._tracks:
            if not track.id and _is_target(track, shift / frames, width, rules):
                track.id = self.confirmed = self.confirmed + 1
        return sorted((t for t in self._tracks if t.id and not t.misses), key=lambda t: t.id)

    def _follow(self, blobs: list[SkyBlob], frames: float, width: float) -> list[SkyBlob]:
        """Targets choose first, then the longest tracks. Returns the blobs that are left."""
        places = np.array([blob.place - self._offset for blob in blobs]).reshape(-1, 2)
        errors = np.array([_error(blob, width) for blob in blobs])
        free = np.ones(len(blobs), bool)
        self._tracks.sort(key=lambda track: (not track.id, -track.hits))
        for track in self._tracks:
            track.point.predict(frames)
            track.age += frames
            track.looks, track.misses = track.looks + 1, track.misses + 1
            misses = np.hypot(*(places - track.point.place).T)
            near = np.flatnonzero(free & (misses < _GATE * np.hypot(errors, track.point.error)))
            if len(near):
                index = near[misses[near].argmin()]
                track.point.update(places[index], errors[index])
                track.blob, track.hits, track.misses = blobs[index], track.hits + 1, 0
                track.softness += track.blob.softness
                track.extent = max(track.extent, track.blob.length - track.blob.breadth)
                free[index] = False
        self._tracks = [t for t in self._tracks if t.misses <= _MISSES.get(t.hits, _TARGET_MISSES)]
        return [blob for blob, left in zip(blobs, free, strict=True) if left]

    def _pair(self, seeds: _Seeds, blobs: list[SkyBlob], width: float, speed: float) -> None:
        """Each two blobs that could be one thing start a track."""
        if not (seeds.blobs and blobs):
            return
        frames, tree = self._time - seeds.time, KDTree([one.place for one in seeds.blobs])
        reach = speed * min(frames, 2 * _SEED_FRAMES)
        for blob, near in zip(
            blobs, tree.query_ball_point([b.place for b in blobs], reach), strict=True
        ):
            for seed in (seeds.blobs[index] for index in near):
                origin, place = seed.place - seeds.offset, blob.place - self._offset
                steps = sorted([math.dist(origin, place), math.dist(seed.place, blob.place)])
                agility = _ACCELERATION + float(np.dot(_ACCELERATION_PER_SPEED, steps)) / frames
                point = ConstantVelocityFilter(origin, _error(seed, width), 1e3, agility)
                point.predict(frames)
                point.update(place, _error(blob, width))
                self._tracks.append(
                    SkyTrack(point, blob, origin, frames, seed.softness + blob.softness)
                )


def _is_target(track: SkyTrack, drift: Array, width: float, rules: SkyParameters) -> bool:
    if track.misses or track.hits < max(rules.confirm_after, _STEADY * track.looks):
        return False
    wander = max(_TRAVEL * width, track.extent, math.hypot(*drift), _SLOWEST * track.age)
    moves = math.dist(track.point.place, track.origin) > wander
    stays = math.hypot(*(track.point.velocity + drift)) < _GAZE_SPEED
    return moves and track.softness > _SOFT * track.hits and (stays or rules.mode != "gaze")


def _error(blob: SkyBlob, width: float) -> float:
    """One sigma of its place. Where a trail's middle lies is less sure."""
    return math.hypot(0.15, 2 * width / blob.snr, 0.1 * (blob.length - blob.breadth))
