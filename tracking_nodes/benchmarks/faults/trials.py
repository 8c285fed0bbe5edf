"""Puts each fault into a stretch of a recording, and scores what the node says of it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.faults.catalogue import LEAST_OFFSET, Fault, draw
from tracking_nodes.benchmarks.faults.recording import InputRecording
from tracking_nodes.benchmarks.faults.watching import VerdictTimes, watch
from tracking_nodes.core.arrays import lengths
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.estimation.strides import LINEAR, MOVING
from tracking_nodes.core.stamps import SECOND

LIMITS = 10.0, 3.0
"""Seconds and metres of motion, within either of which a fault should be named."""
_STRETCH = 15 * SECOND
_SAME_PLACE = 0.1
"""Metres."""
_ENOUGH = np.array([0.5, 0.5])
"""Metres and radians of motion within the limits, that make a fault observable."""
_ACROSS = 0.2
"""The share of a motion that must lie across an axis, to show a turn of the mount about it."""
_CHANGES = 0.5
"""m/s and rad/s of changes of speed, summed, that make a time offset observable."""


class FaultTrial(NamedTuple):
    node: str
    recording: str
    real: bool
    fault: Fault
    observable: bool
    in_time: bool
    """Whether it was corrected or named within `LIMITS`."""
    right_cause: bool
    seconds: float | None
    said: str


class OdometrySteps:
    """A recording's odometry, in steps of half a second."""

    def __init__(self, recording: InputRecording) -> None:
        path, (first, last) = PoseOdometer(), recording.span
        for edge in recording.odometry:
            if edge.child == recording.odometry[0].child:
                path.add(edge.stamp, edge.parent_from_child)
        path.flush(0)
        self.stamps = np.arange(first, last, SECOND // 2)
        spans = self.stamps[:, None] + (0, SECOND // 2)
        self.steps = np.nan_to_num(path.between(spans)).reshape(-1, 2, 3)
        self._moving = (lengths(self.steps) > MOVING / 2).any(1)

    def start(self, random: np.random.Generator, stretch: int = _STRETCH) -> int:
        """A moment from which the robot moves for most of a stretch."""
        count = min(2 * stretch // SECOND, len(self.stamps))
        busy = (
            np.convolve(self._moving, np.ones(count), "valid") * self._moving[: 1 - count or None]
        )
        return int(random.choice(self.stamps[np.flatnonzero(busy >= 0.8 * busy.max())]))

    def gone(self, start: int, end: int) -> tuple[float, float]:
        """Seconds and metres of motion."""
        during = (start <= self.stamps) & (self.stamps < end) & self._moving
        return during.sum() / 2, float(lengths(self.steps[during, LINEAR]).sum())

    def shows(self, fault: Fault, sensor: str, start: int) -> bool:
        """Whether the motion within the limits would differ enough with the fault and without."""
        seconds = 5 if fault.onset else LIMITS[0]
        steps = self.steps[(start <= self.stamps) & (self.stamps < start + seconds * SECOND)]
        if fault.onset and len(steps) < 2 * seconds:
            return False
        kinds = np.array([sensor != "imu", True])
        if fault.kind == "time offset":
            return bool((2 * lengths(np.diff(steps, axis=0)).sum(0) * kinds).max() > 2 * _CHANGES)
        if fault.kind in ("calibration", "swapped pair"):
            return True
        if fault.axis is not None:
            across = steps * (np.arange(3) != fault.axis)
            steps = across * (lengths(across) > _ACROSS * lengths(steps))[..., None]
        elif fault.detail in ("wheels turn back", "clockwise scan") or "imu" in (
            sensor,
            fault.causes[0][0],
        ):
            kinds = np.array([False, True])
        elif fault.kind != "frozen":
            kinds = np.array([True, False])
        sizes = lengths(steps)
        return bool((((sizes * (sizes > MOVING / 2)).sum(0) > _ENOUGH) & kinds).any())


def trials(
    recording: InputRecording, random: np.random.Generator, rounds: int
) -> Iterator[FaultTrial]:
    """An offset that happens to cancel the recording's own is no fault, and is left out."""
    motion, first = OdometrySteps(recording), recording.span[0]
    whole = watch(recording.part(first, first + 6 * _STRETCH), thorough=True).final
    own = {one[:2]: one.size for one in whole if one.size}
    for _ in range(rounds):
        start = motion.start(random)
        part = recording.part(start, start + _STRETCH)
        sound = watch(part)
        for fault in draw(part, start, random):
            left = (fault.size or 0) + own.get(fault.causes[0], 0.0)
            if fault.kind == "time offset" and abs(left) < LEAST_OFFSET:
                continue
            yield _trial(part, fault, motion, fault.onset or start, sound)


def _trial(
    part: InputRecording, fault: Fault, motion: OdometrySteps, onset: int, sound: VerdictTimes
) -> FaultTrial:
    watched = watch(fault.inject(part), until=fault.causes)
    said = [(stamp, one) for stamp, one in watched.named if stamp >= onset - 2 * SECOND]
    said += [(at, one) for at, one in watched.corrected if one[:2] in fault.causes]
    first = min((stamp for stamp, _ in said), default=None)
    right = [one for _, one in said if (one.sensor, one.aspect) in fault.causes]
    text = "; ".join(one.text for _, one in said)
    refused = watched.refusal is not None and watched.steps < 5
    if watched.refusal and refused:
        first, text = watched.refusal
    gone = (math.inf, math.inf) if first is None else motion.gone(onset, first)
    return FaultTrial(
        part.node,
        part.name,
        part.real,
        fault,
        motion.shows(fault, part.trigger, onset),
        gone[0] <= LIMITS[0] or gone[1] <= LIMITS[1] or _bridged(fault, watched, sound),
        bool(right) or (refused and _REFUSALS.get(fault.kind, "?") in text),
        None if first is None else gone[0],
        text,
    )


def _bridged(fault: Fault, watched: VerdictTimes, sound: VerdictTimes) -> bool:
    """Whether a passing fault has stopped nothing, and left the last pose as it is without it."""
    if not (fault.onset and watched.pose and sound.pose) or watched.withheld:
        return False
    return watched.pose.distance(sound.pose)[0] < _SAME_PLACE


_REFUSALS = {"scale": "baseline", "mount": "mount", "calibration": "resolution"}
"""A word by which the cause of refused steps names each kind of fault."""
