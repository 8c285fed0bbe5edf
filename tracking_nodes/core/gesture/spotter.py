"""Finds gestures in one hand's continuous path."""

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture.phrases import (
    RAISED,
    SWIPES,
    Limits,
    Verdict,
    read_circle,
    read_phrase,
)
from tracking_nodes.core.gesture.strokes import even

_PAUSE = 0.25
_STILL = 0.045
"""A hand pauses when it stays within so many metres for `_PAUSE` seconds."""
_HALT, _HALTED = 0.13, 0.025
"""A shorter stop parts a vertical swipe from the raising or lowering of the arm."""
_LONGEST = 6.0
"""Seconds of a phrase that are kept."""
_RETURN = 1.2
"""A stroke back that begins within so many seconds of a swipe is its return."""
_MEMORY = 30.0
"""For so many seconds, the lowest place of a hand is where it rests."""
_LOWERED = 0.12
_LAP_CHECK = 0.15
"""Metres between two looks for a full circle."""
_OPPOSITE = {name: SWIPES[axis, -sign] for (axis, sign), name in SWIPES.items()}


class _Sample(NamedTuple):
    time: float
    x: float
    y: float


class Spotter:
    """Cuts the path into phrases at pauses, and reads each. A full circle counts at once.

    Points are the user's right and up, in any unit; `scale` is that unit in metres.
    """

    def __init__(self, limits: Limits, on_wall: bool) -> None:
        self.scale = 1.0
        self._limits, self._on_wall = limits, on_wall
        self._samples: deque[_Sample] = deque()
        self._lows: deque[_Sample] = deque()
        """The lowest sample in memory, then the lowest since, and so on."""
        self._began: float | None = None
        self._spent = False
        self._unchecked = 0.0
        self._swipe = ("", -math.inf)

    def add(self, time: float, x: float, y: float) -> Verdict | None:
        sample, samples = _Sample(time, x, y), self._samples
        if samples:
            self._unchecked += math.dist(sample[1:], samples[-1][1:]) * self.scale
        samples.append(sample)
        self._remember_height(sample)
        while time - samples[0].time > _LONGEST:
            samples.popleft()
        recent, last = self._since(time - _PAUSE), self._since(time - _HALT)
        if self._is_within(last, _HALTED) and self._is_vertical():
            recent = last
        if self._is_within(recent, _STILL) or self._is_lowered(recent):
            verdict = self.end()
            self._samples = deque(recent)
            return verdict
        if self._began is None:
            self._began = time
        return self._lap() if self._unchecked > _LAP_CHECK else None

    def end(self) -> Verdict | None:
        """Reads what there is: the hand has paused, left the wall or gone."""
        began, spent, verdict = self._began, self._spent, None
        if began is not None and not spent:
            verdict = read_phrase(self._path(), self._rest(), self._limits)
            last, ended = self._swipe
            if verdict and verdict.name == _OPPOSITE.get(last) and began - ended < _RETURN:
                verdict, self._swipe = None, ("", -math.inf)
            elif verdict:
                self._swipe = (verdict.name, self._samples[-1].time)
        self._samples.clear()
        self._began, self._spent = None, False
        return verdict

    def spoil(self) -> None:
        """The present phrase is no gesture."""
        self._spent = True

    def _lap(self) -> Verdict | None:
        self._unchecked = 0.0
        verdict = read_circle(self._path(), self._rest(), self._limits, 0.97 * math.tau)
        if verdict:
            self._samples, self._spent = deque([self._samples[-1]]), True
        return verdict

    def _is_within(self, samples: list[_Sample], metres: float) -> bool:
        return all(math.dist(one[1:], samples[-1][1:]) * self.scale < metres for one in samples)

    def _is_vertical(self) -> bool:
        """Whether a free hand has gone straight up or down, and is raised."""
        if self._began is None or (rest := self._rest()) is None:
            return False
        points = np.array(self._samples)[:, 1:] * self.scale
        (width, height), climb = np.ptp(points, axis=0), abs(points[-1, 1] - points[0, 1])
        return bool(points[-1, 1] - rest > RAISED and climb > max(RAISED, 2 * width, 0.85 * height))

    def _is_lowered(self, recent: list[_Sample]) -> bool:
        """Whether it has come down and stayed there. It may still swing, as in walking away."""
        if (rest := self._rest()) is None:
            return False
        low = (rest + _LOWERED) / self.scale
        return all(one.y < low for one in recent) and any(
            (one.y - low) * self.scale > _LOWERED for one in self._samples
        )

    def _since(self, time: float) -> list[_Sample]:
        """With the last sample before that time."""
        found = []
        for sample in reversed(self._samples):
            found.append(sample)
            if sample.time <= time:
                break
        return found[::-1]

    def _remember_height(self, sample: _Sample) -> None:
        lows = self._lows
        if lows and not self._limits.raised and (sample.y - lows[0].y) * self.scale > 2 * RAISED:
            # Now that it is known to hang, its swinging there is no swipe.
            self._limits = replace(self._limits, raised=True)
        while lows and lows[-1].y >= sample.y:
            lows.pop()
        lows.append(sample)
        while sample.time - lows[0].time > _MEMORY:
            lows.popleft()
            # It has been up for so long that its rise is forgotten.
            self._limits = replace(self._limits, raised=False)

    def _rest(self) -> float | None:
        return None if self._on_wall else self._lows[0].y * self.scale

    def _path(self) -> Array:
        return even(np.array(self._samples)[:, 1:] * self.scale)
