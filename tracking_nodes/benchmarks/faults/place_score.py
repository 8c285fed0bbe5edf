"""Scores one run of a node in a loaded map."""

from collections.abc import Sequence
from typing import NamedTuple

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND

SOUND, WRONG_START, KIDNAPPED, WRONG_MAP = "", "wrong start", "kidnapped", "wrong map"

_WRONG = 1.0, 0.5
"""Metres and radians from the reference at which a pose is wrong."""
_CAUSES = {
    WRONG_START: ("confirm the initial pose", "guess was wrong", "initialpose is unconfirmed"),
    KIDNAPPED: ("carried",),
    WRONG_MAP: ("map_file",),
}
"""An error with the right cause has one of these. Each error offers a wrong map as one cause."""


class PlaceTrial(NamedTuple):
    node: str
    recording: str
    real: bool
    fault: str
    """Empty for a sound run."""
    named: bool
    """Whether an error was reported, or the true place found. In a sound run: a false alarm."""
    right_cause: bool
    seconds: float | None
    metres: float | None
    """Both from the fault until it was named."""
    withheld: int
    """Steps without a pose."""
    wrong: int
    """Poses that were sent, and were wrong."""


class PlaceStep(NamedTuple):
    stamp: int
    sent: Pose | None
    reference: Pose
    diagnostics: Sequence[Diagnostic]


def score(
    node: str, recording: str, real: bool, fault: str, steps: Sequence[PlaceStep], onset: int = 0
) -> PlaceTrial:
    """The fault begins at the stamp `onset`, or else with the first step."""
    right = [fault != WRONG_MAP and _is_right(step) for step in steps]
    withheld = sum(step.sent is None for step in steps)
    counts = withheld, len(steps) - withheld - sum(right)
    onset, metres = onset or steps[0].stamp, 0.0
    for index, step in enumerate(steps):
        if step.stamp < onset:
            continue
        if index and steps[index - 1].stamp >= onset:
            metres += step.reference.distance(steps[index - 1].reference)[0]
        error = " ".join(one.text for one in step.diagnostics if one.level is Level.ERROR)
        corrected = bool(fault) and all(right[index:])
        if error or corrected:
            cause = corrected or any(word in error for word in _CAUSES.get(fault, ()))
            seconds = (step.stamp - onset) / SECOND
            return PlaceTrial(node, recording, real, fault, True, cause, seconds, metres, *counts)
    return PlaceTrial(node, recording, real, fault, False, False, None, None, *counts)


def _is_right(step: PlaceStep) -> bool:
    if step.sent is None:
        return False
    metres, radians = step.sent.distance(step.reference)
    return metres < _WRONG[0] and radians < _WRONG[1]
