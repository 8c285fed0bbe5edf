"""Reads a phrase of a hand in the air, where the arm's raising and lowering are no part of it."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.phrases import (
    DOWN,
    UP,
    GestureMatch,
    Limits,
    circle_of,
    main_stroke,
    round_arcs,
    swipe_of,
)
from tracking_nodes.core.gesture.strokes import StraightRun, runs_of

RAISED = 0.25
"""Metres above where it hangs from which a hand is raised."""

_SIDEWAYS = 1.25
"""A free hand drifts sideways as it rises or falls, so its swipe must be so much longer."""
_LEVEL, _UPRIGHT = 0.84, 0.36
"""Shares of `Limits.slant` for the two axes, as diagonals are common in reaching and drawing."""
_LEAST_RADIUS = 0.1
"""Metres. A free hand wanders in smaller loops."""
_SWUNG, _CLOSED = math.radians(210), math.radians(300)
"""The least sweep of an arc that runs on from or into rest; and of one that is so at both ends."""
_BUMP = 0.1
"""Metres by which a top of the path must stand out."""
_SIDESTEP = 0.45
"""The longest crosswise detour in a run, as a share of it. A detector may slip to the wrist."""
_FIDGET = 0.25
"""A run before the arm rises is ignored up to this share of the longest."""
_WAVE_STROKES = 3


class AirPhrase(NamedTuple):
    path: Array
    """Even, in metres times `magnification`."""
    rest: float | None = None
    """The height at which the hand hangs, if it has been seen to."""
    from_rest: bool = False
    """Whether the hand came from hanging or from outside the picture, rather than from a hold."""
    to_rest: bool = False
    magnification: float = 1.0
    cut_off: bool = False
    """Whether any of it touches the picture's bottom or side."""

    def circle(self, limits: Limits, sweep: float) -> GestureMatch | None:
        """If the path goes at least `sweep` radians round one."""
        path, radius = self.path, _LEAST_RADIUS * self.magnification
        if not (self.from_rest or self.to_rest):
            return circle_of(round_arcs(path, sweep, radius, limits), limits)
        # Raising and lowering the arm make most of a loop out of any swipe.
        heights = path[:, 1] - (path[:, 1].min() if self.rest is None else self.rest)
        upper = _above(path, heights, self._between_tops(heights))
        arcs = round_arcs(upper, max(sweep, _SWUNG), radius, limits)
        loops = round_arcs(_above(path, heights, RAISED), max(sweep, _CLOSED), radius, limits)
        arcs += [loop for loop in loops if loop.roughness < limits.roughness / 2]
        return circle_of(arcs, limits)

    def swipe(self, limits: Limits) -> tuple[GestureMatch, StraightRun] | None:
        if not (stroke := main_stroke(self._raised_runs(), wind_up=self.from_rest)):
            return None
        if stroke.axis:
            if self.from_rest or self.cut_off or (self.to_rest and stroke.sign < 0):
                return None
            # A picture is less high than it is wide.
            verdict = swipe_of(
                stroke, limits.shortest / min(self.magnification, 4 / 3), _UPRIGHT * limits.slant
            )
        else:
            shortest = _SIDEWAYS * limits.shortest
            if self.rest is not None:
                if min(stroke.start[1], stroke.end[1]) - self.rest < RAISED / 2:
                    return None
                shortest = max(shortest, limits.reach * (self.path[:, 1].max() - self.rest))
            verdict = swipe_of(stroke, shortest, _LEVEL * limits.slant)
        return (verdict, stroke) if verdict else None

    def wave(self, limits: Limits, finished: bool) -> GestureMatch | None:
        """Sideways strokes to and fro, of similar lengths. One still growing is left out."""
        runs = self._raised_runs()[: None if finished else -1][-_WAVE_STROKES:]
        if len(runs) < _WAVE_STROKES or any(r.axis or r.slant > 1.5 * limits.slant for r in runs):
            return None
        lengths = [run.length for run in runs]
        hanging = self.rest is not None and runs[-1].end[1] - self.rest < RAISED
        if hanging or any(one.sign == other.sign for one, other in pairwise(runs)):
            return None
        return (
            GestureMatch(labels.WAVE, even) if (even := min(lengths) / max(lengths)) > 0.5 else None
        )

    def _raised_runs(self) -> list[StraightRun]:
        runs, top = runs_of(self.path, _SIDESTEP), self.path[:, 1].max()
        hangs = self.rest is not None and np.ptp(self.path[:, 1]) > RAISED
        low = ((self.rest or 0) + top) / 2 if hangs else -math.inf
        fidget = _FIDGET * max((run.length for run in runs), default=0)
        if self.from_rest and len(runs) > 2 and runs[0].length < fidget and runs[1][:2] == UP:
            runs.pop(0)
        while self.from_rest and runs and (runs[0][:2] == UP or runs[0].start[1] < low):
            runs.pop(0)
        while self.to_rest and runs and (runs[-1][:2] == DOWN or runs[-1].end[1] < low):
            runs.pop()
        if runs and max(runs, key=lambda run: run.length).axis == 0:
            # From half-way up, too, the hand may first rise, and at last fall.
            runs = runs[runs[0][:2] == UP : len(runs) - (runs[-1][:2] == DOWN)]
        return runs

    def _between_tops(self, heights: Array) -> float:
        """The lowest height after the hand has risen and before it finally falls."""
        first = _first_top(heights) if self.from_rest else 0
        last = len(heights) - 1 - (_first_top(heights[::-1]) if self.to_rest else 0)
        return heights[first : last + 1].min()


def _first_top(heights: Array) -> int:
    """The index of the highest point before the first fall by `_BUMP`, or of the highest of all."""
    (fallen,) = np.nonzero(np.maximum.accumulate(heights) - heights >= _BUMP)
    return int(heights[: fallen[0] if len(fallen) else None].argmax())


def _above(path: Array, heights: Array, floor: float) -> Array:
    """From the first point that is so high to the last."""
    (high,) = np.nonzero(heights >= floor)
    return path[high[0] : high[-1] + 1] if len(high) else path[:0]
