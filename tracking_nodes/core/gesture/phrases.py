"""Which gesture, if any, a phrase is: a hand's movement from one pause to the next."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.strokes import STEP, Arc, StraightRun, fit_arc

UP, DOWN = (1, 1), (1, -1)
SWIPES = {
    (0, -1): labels.SWIPE_LEFT,
    (0, 1): labels.SWIPE_RIGHT,
    UP: labels.SWIPE_UP,
    DOWN: labels.SWIPE_DOWN,
}
"""By a run's axis and sign."""
LEAST_SWEEP = math.radians(150)
"""Of an arc that counts as a circle."""
LONGEST_SWIPE = 1.5
"""Metres. A longer stroke is someone walking."""

_LARGEST_RADIUS = 0.7
"""Metres: about an arm's length."""
_TRIMS = (0.0, 0.08, 0.16, 0.24)
"""Shares of a path that may lead into a circle, or out of it."""


@dataclass(frozen=True)
class Limits:
    """What tells gestures from other movements."""

    shortest: float = 0.25
    """The shortest swipe, in metres."""
    reach: float = 0.55
    """The shortest sideways swipe of a free hand, as a share of how high it was raised."""
    slant: float = 0.5
    """How far a swipe may stray from its axis, for each metre along it."""
    roughness: float = 0.16
    """The deviation of a circle's radius, as a share of that radius."""
    view: float = 0.9
    """Metres. People fit their gestures to a narrower picture, so paths in one are magnified."""
    evidence: float = 0.3
    """The hand detector's least mean score along a gesture."""


class GestureMatch(NamedTuple):
    name: str
    score: float


def main_stroke(runs: Sequence[StraightRun], wind_up: bool) -> StraightRun | None:
    """It may have a return, and perhaps a wind-up. More is a wave, and a turn is a drawing."""
    if not runs:
        return None
    longest = max(run.length for run in runs)
    major = [run for run in runs if run.length > 0.5 * longest]
    # A wind-up still climbs, so that counts against it.
    worths = [run.length * (1 - wind_up * min(run.slant, 1)) for run in major]
    before = next(index for index, worth in enumerate(worths) if worth >= 0.75 * max(worths))
    stroke = major[before]
    if before > wind_up or len(major) > before + 2 or any(r.axis != stroke.axis for r in major):
        return None
    return stroke


def swipe_of(stroke: StraightRun, shortest: float, slant: float) -> GestureMatch | None:
    if not shortest <= stroke.length <= LONGEST_SWIPE or stroke.slant > slant:
        return None
    return GestureMatch(SWIPES[stroke.axis, stroke.sign], 1 - stroke.slant / slant / 2)


def round_arcs(path: Array, sweep: float, radius: float, limits: Limits) -> list[Arc]:
    """The arcs of at least that sweep and radius that fit an even path, or most of it."""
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


def circle_of(arcs: Sequence[Arc], limits: Limits) -> GestureMatch | None:
    if not arcs:
        return None
    best = max(arcs, key=lambda arc: abs(arc.sweep))
    name = labels.CIRCLE_CCW if best.sweep > 0 else labels.CIRCLE_CW
    return GestureMatch(name, 1 - best.roughness / limits.roughness / 2)
