"""Which gesture, if any, a movement from one pause to the next is."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.strokes import STEP, Arc, fit_arc, runs_of

_UP, _DOWN = (1, 1), (1, -1)
SWIPES = {
    (0, -1): labels.SWIPE_LEFT,
    (0, 1): labels.SWIPE_RIGHT,
    _UP: labels.SWIPE_UP,
    _DOWN: labels.SWIPE_DOWN,
}
"""By a run's axis and sign."""

RAISED = 0.25
"""Metres above its resting height from which a hand is raised."""
_LONGEST_SWIPE = 1.5
_FREER = 1.25
"""A free hand drifts sideways as it rises or falls, so its swipe must be so much longer."""
_LEAST_RADIUS, _FREE, _LARGEST_RADIUS = 0.05, 0.1, 0.7
"""On a wall; for a free hand, which wanders more; and for any."""
_LEAST_SWEEP, _SWUNG, _CLOSED = map(math.radians, (150, 210, 300))
"""Of an arc; of one that runs on from or into rest; and of one that is so at both ends."""
_TRIMS = (0.0, 0.08, 0.16, 0.24)
"""Shares of a path that may lead into a circle, or out of it."""
_BUMP = 0.1


@dataclass(frozen=True)
class Limits:
    """What tells gestures from other movements."""

    shortest: float = 0.25
    """The shortest swipe, in metres."""
    reach: float = 0.45
    """The shortest sideways swipe of a free hand, as a share of how high it was raised."""
    slant: float = 0.5
    roughness: float = 0.16
    raised: bool = False
    """Whether a free hand must have been seen to rise before it swipes sideways."""


class Verdict(NamedTuple):
    name: str
    score: float


def read_phrase(path: Array, rest: float | None, limits: Limits) -> Verdict | None:
    """`path` is even. `rest` is the height at which the hand hangs; None for a hand on a wall."""
    return read_circle(path, rest, limits, _LEAST_SWEEP) or _read_swipe(path, rest, limits)


def read_circle(path: Array, rest: float | None, limits: Limits, sweep: float) -> Verdict | None:
    """A circle, if the path goes at least `sweep` radians round one."""
    if rest is None:
        arcs = _round_arcs(path, sweep, _LEAST_RADIUS, limits)
    else:
        # Raising and lowering the arm make most of a loop out of any swipe.
        heights = path[:, 1] - rest
        sweep = max(sweep, _SWUNG) if min(heights[0], heights[-1]) < RAISED else sweep
        arcs = _round_arcs(_above(path, heights, _between_tops(heights)), sweep, _FREE, limits)
        loops = _round_arcs(_above(path, heights, RAISED), max(sweep, _CLOSED), _FREE, limits)
        arcs += [loop for loop in loops if loop.roughness < limits.roughness / 2]
    if not arcs:
        return None
    best = max(arcs, key=lambda arc: abs(arc.sweep))
    name = labels.CIRCLE_CCW if best.sweep > 0 else labels.CIRCLE_CW
    return Verdict(name, 1 - best.roughness / limits.roughness / 2)


def _round_arcs(path: Array, sweep: float, radius: float, limits: Limits) -> list[Arc]:
    if len(path) * STEP < sweep * radius:
        return []
    cuts = [round(share * len(path)) for share in _TRIMS]
    arcs = (fit_arc(path[head : len(path) - tail]) for head in cuts for tail in cuts)
    # Any bent line fits a short arc loosely, so the less there is of it the better it must fit.
    return [
        arc
        for arc in arcs
        if abs(arc.sweep) >= sweep
        and radius <= arc.radius <= _LARGEST_RADIUS
        and arc.roughness <= limits.roughness * min(abs(arc.sweep) / math.tau, 1) ** 1.3
    ]


def _between_tops(heights: Array) -> float:
    """The lowest height after the hand has risen and before it finally falls."""
    tops = find_peaks(np.pad(heights, 1, constant_values=-1), prominence=_BUMP)[0] - 1
    first = tops[0] if heights[0] < RAISED else 0
    last = tops[-1] if heights[-1] < RAISED else len(heights) - 1
    return heights[first : last + 1].min()


def _above(path: Array, heights: Array, floor: float) -> Array:
    """From the first point that is so high to the last."""
    (high,) = np.nonzero(heights >= floor)
    return path[high[0] : high[-1] + 1] if len(high) else path[:0]


def _read_swipe(path: Array, rest: float | None, limits: Limits) -> Verdict | None:
    runs = runs_of(path)
    from_rest, to_rest = (rest is not None and y - rest < RAISED for y in path[[0, -1], 1])
    top = path[:, 1].max()
    if rest is not None and np.ptp(path[:, 1]) > RAISED:
        low = (rest + top) / 2
        while from_rest and runs and (runs[0][:2] == _UP or runs[0].start[1] < low):
            runs.pop(0)
        while to_rest and runs and (runs[-1][:2] == _DOWN or runs[-1].end[1] < low):
            runs.pop()
    if rest is not None and runs and max(runs, key=lambda run: run.length).axis == 0:
        # From half-way up, too, the hand must first rise, and at last fall.
        runs = runs[runs[0][:2] == _UP : len(runs) - (runs[-1][:2] == _DOWN)]
    if not runs:
        return None
    longest = max(run.length for run in runs)
    major = [run for run in runs if run.length > 0.5 * longest]
    # The stroke may have a wind-up and a return. More is a wave, and a turn is a drawing.
    # A wind-up still climbs, so that counts against it.
    worths = [run.length * (1 - from_rest * min(run.slant, 1)) for run in major]
    before = next(index for index, worth in enumerate(worths) if worth >= 0.75 * max(worths))
    swipe = major[before]
    if before > from_rest or len(major) > before + 2 or any(r.axis != swipe.axis for r in major):
        return None
    shortest = limits.shortest
    if rest is not None and swipe.axis == 0:
        shortest = max(_FREER * shortest, limits.reach * (top - rest))
        if limits.raised and min(swipe.start[1], swipe.end[1]) - rest < RAISED:
            return None
    elif rest is not None and (from_rest or to_rest):
        return None
    if not shortest <= swipe.length <= _LONGEST_SWIPE or swipe.slant > limits.slant:
        return None
    return Verdict(SWIPES[swipe.axis, swipe.sign], 1 - swipe.slant / limits.slant / 2)
