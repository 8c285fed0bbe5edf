"""How exactly `check` measures a mount, a scale and a time offset from a minute of motion."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.faults.catalogue import Fault, draw
from tracking_nodes.benchmarks.faults.recording import InputRecording
from tracking_nodes.benchmarks.faults.trials import OdometrySteps
from tracking_nodes.benchmarks.faults.watching import watch
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.verdicts import ODOMETRY, State, Verdict

BARS = {"mount": 1.0, "scale": 2.0, "time offset": 10.0}
"""Degrees, per cent and milliseconds."""
_MINUTE = 60 * SECOND


class Miss(NamedTuple):
    kind: str
    real: bool
    error: float | None
    """In the unit of its bar. None if no value was given."""


def misses(recording: InputRecording, random: np.random.Generator) -> Iterator[Miss]:
    """A real rig is never exact, so there the truth is the fault plus what the sound run shows.

    Faults whose quantity the sound run cannot measure either are left out.
    """
    start = OdometrySteps(recording).start(random, _MINUTE)
    part = recording.part(start, start + _MINUTE)
    sound = watch(part, thorough=True).final
    for fault in draw(part, start, random):
        own = _measured(sound, fault, (State.GOOD,))
        if fault.kind in BARS and own:
            verdicts = watch(fault.inject(part), thorough=True).final
            wrong = [it for it in verdicts if it[:2] in fault.causes and it.state is State.WRONG]
            found = _measured(wrong or verdicts, fault)
            error = _error(fault, found, own if part.real else None) if found else None
            yield Miss(fault.kind, part.real, error)


def _measured(
    verdicts: list[Verdict], fault: Fault, states: tuple[State, ...] = (State.WRONG, State.GOOD)
) -> Verdict | None:
    """A fault comes before a verdict that is good."""
    fitting = [one for one in verdicts if one[:2] in fault.causes and one.size is not None]
    return next((one for state in states for one in fitting if one.state is state), None)


def _error(fault: Fault, found: Verdict, own: Verdict | None) -> float | None:
    assert fault.size is not None and found.size is not None
    if fault.axis is not None:
        injected = turn(np.eye(3)[fault.axis] * fault.size)
        true = (own and own.error) or Pose()
        return math.degrees((found.error @ injected).distance(true)[1]) if found.error else None
    if fault.kind == "time offset":
        return 1000 * abs(found.size - fault.size - ((own and own.size) or 0.0))
    factor = 1 / found.size if found.sensor == ODOMETRY else found.size
    # A correction that rests on the unit alone says nothing of the rig's own small error.
    errors = (factor / fault.size / one - 1 for one in (1.0, (own and own.size) or 1.0))
    return 100 * min(map(abs, errors))
