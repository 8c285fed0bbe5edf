"""Finds gestures in one hand's continuous path."""

import math
from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture.phrases import (
    LEAST_SWEEP,
    SWIPES,
    GestureMatch,
    Limits,
    circle_of,
    main_stroke,
    round_arcs,
    swipe_of,
)
from tracking_nodes.core.gesture.strokes import even, runs_of

PAUSE, STILL = 0.25, 0.045
"""A hand pauses when it stays for so many seconds within so many metres."""

_LONGEST = 6.0
"""Seconds of a phrase that are kept."""
_RETURN = 1.2
"""A stroke back that begins within so many seconds of a swipe is its return."""
_LAP_CHECK = 0.15
"""Metres between two looks for a full circle."""
_WALL_RADIUS = 0.05
"""Metres: the smallest circle on a wall."""
_OPPOSITE = {name: SWIPES[axis, -sign] for (axis, sign), name in SWIPES.items()}


class PathSample(NamedTuple):
    """A place is the user's right and up. The other fields are for a hand in the air."""

    time: float
    x: float
    y: float
    hanging: bool = False
    at_edge: bool = False
    """Whether it is at the picture's bottom or side."""
    score: float = 1.0
    """The detector's."""
    carried: float = 0.0
    """The share of its motion that its owner's body makes too."""


class Spotter(ABC):
    """Cuts a path into phrases at pauses, and reads each. A full circle counts at once."""

    def __init__(self, limits: Limits) -> None:
        self.scale = 1.0
        """The samples' unit in metres."""
        self._limits = limits
        self._samples: deque[PathSample] = deque()
        self._began: float | None = None
        self._spent = False
        """Whether the present phrase has given its gesture, and can give only further laps."""
        self._unchecked = 0.0
        self._swipe = ("", -math.inf)

    def add(self, sample: PathSample) -> GestureMatch | None:
        samples = self._samples
        if samples:
            self._unchecked += math.dist(sample[1:3], samples[-1][1:3]) * self.scale
        samples.append(sample)
        while sample.time - samples[0].time > _LONGEST:
            samples.popleft()
        if pause := self._pause():
            verdict = self.end()
            self._samples = deque(pause)
            return verdict
        if self._began is None:
            self._began = sample.time
        return self._lap() if self._unchecked > _LAP_CHECK else None

    def end(self) -> GestureMatch | None:
        """Reads what there is: the hand has paused, left the wall or gone."""
        verdict = None
        if self._began is not None and not self._spent:
            verdict = self._unless_return(self._circle(LEAST_SWEEP) or self._stroke())
        self._samples.clear()
        self._began, self._spent = None, False
        return verdict

    @abstractmethod
    def _circle(self, sweep: float) -> GestureMatch | None:
        """If the phrase goes at least `sweep` radians round one."""

    @abstractmethod
    def _stroke(self) -> GestureMatch | None:
        """If the phrase is made of straight strokes."""

    def _pause(self) -> list[PathSample]:
        """The last samples, if the hand pauses in them."""
        recent = self._last(PAUSE)
        return recent if self._is_within(recent, STILL) else []

    def _unless_return(self, verdict: GestureMatch | None) -> GestureMatch | None:
        if not verdict or self._began is None:
            return None
        last, ended = self._swipe
        back = verdict.name == _OPPOSITE.get(last) and self._began - ended < _RETURN
        self._swipe = ("", -math.inf) if back else (verdict.name, self._samples[-1].time)
        return None if back else verdict

    def _lap(self) -> GestureMatch | None:
        self._unchecked = 0.0
        if verdict := self._circle(0.97 * math.tau):
            self._samples, self._spent = deque([self._samples[-1]]), True
        return verdict

    def _is_within(self, samples: list[PathSample], metres: float) -> bool:
        return all(math.dist(one[1:3], samples[-1][1:3]) * self.scale < metres for one in samples)

    def _last(self, seconds: float) -> list[PathSample]:
        """With the last sample before that time."""
        found, start = [], self._samples[-1].time - seconds
        for sample in reversed(self._samples):
            found.append(sample)
            if sample.time <= start:
                break
        return found[::-1]

    def _points(self) -> Array:
        return np.array([sample[1:3] for sample in self._samples]) * self.scale


class WallSpotter(Spotter):
    def _circle(self, sweep: float) -> GestureMatch | None:
        arcs = round_arcs(even(self._points()), sweep, _WALL_RADIUS, self._limits)
        return circle_of(arcs, self._limits)

    def _stroke(self) -> GestureMatch | None:
        stroke = main_stroke(runs_of(even(self._points())), wind_up=False)
        return swipe_of(stroke, self._limits.shortest, self._limits.slant) if stroke else None
