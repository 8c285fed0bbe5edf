"""What the checks of a rig have found. Diagnostics and `tracking-nodes check` both show these."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND

ODOMETRY = "odometry"
"""Stands for a sensor's name where the odometry on TF is meant."""


class Aspect(Enum):
    RATE = "rate"
    GAPS = "gaps"
    STAMPS = "stamps"
    UNITS = "units"
    MOUNT = "mount"
    TIME_OFFSET = "time offset"
    CALIBRATION = "calibration"
    MOTION = "motion"
    """Whether it follows the robot at all, and neither freezes nor slips."""


class State(Enum):
    GOOD = "good"
    WRONG = "wrong"
    UNOBSERVED = "not observable"
    PASSED = "passed"
    """It was wrong for a while, and is no longer."""


class Verdict(NamedTuple):
    sensor: str
    """The name of the node's input, or `ODOMETRY`."""
    aspect: Aspect
    state: State
    text: str
    """What was measured. If nothing could be, the motion that would show it."""
    cure: str = ""
    withholds: bool = False
    """Whether the node sends no metric result while this stands."""
    parameter: tuple[str, float | str] | None = None
    """The node's parameter that cures it, and its new value."""
    error: Pose | None = None
    """How a sensor is turned from its mount, about the robot's axes."""
    mount: Edge | None = None
    """The static edge that cures it."""
    size: float | None = None
    """As measured: radians of a mount, the factor that the readings need, or seconds."""
    against_odometry: bool = False
    """Whether it compares the sensor's lengths with the odometry's, and so speaks of both."""

    @property
    def sentence(self) -> str:
        return f"{self.text}; {self.cure}" if self.cure else self.text


def passed(fault: Verdict, lasted: int) -> Verdict:
    """Tells of a fault that has ended after so many nanoseconds."""
    effect = "output was withheld " if fault.withholds else ""
    text = f"{effect}for {lasted / SECOND:.1f} s: {fault.text}"
    return Verdict(fault.sensor, fault.aspect, State.PASSED, text)


def withholds(verdicts: Iterable[Verdict]) -> bool:
    return any(one.withholds for one in verdicts)


def diagnostics_of(verdicts: Iterable[Verdict]) -> list[Diagnostic]:
    """For those that are or were wrong."""
    found = []
    for one in verdicts:
        subject = f"{one.sensor} {one.aspect.value}"
        if one.withholds:
            found.append(Diagnostic(Level.ERROR, subject, f"output is withheld: {one.sentence}"))
        elif one.state is State.WRONG:
            found.append(Diagnostic(Level.WARN, subject, one.sentence))
        elif one.state is State.PASSED:
            found.append(Diagnostic(Level.OK, subject, one.sentence, past=True))
    return found
