"""The IMU's last few seconds in SI units, and whether they are worth using."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.diagnostics import Diagnostic, unused_input
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.imu_history import ImuHistory
from tracking_nodes.core.geometry.rotations import FASTEST
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import GRAVITY
from tracking_nodes.core.stream.readings import Imu, Reading
from tracking_nodes.core.stream.sample_clock import SampleClock
from tracking_nodes.core.verdicts import Aspect, State, Verdict

_KEPT = 3 * SECOND
"""Nanoseconds of samples."""
_LONGEST_STEP = 0.15
"""Seconds between samples, and beyond the last one. An INS may send only 10 a second."""
_NEAR_GRAVITY = 1.5
"""The ratio within which the median force is gravity. Without gravity it is far less."""
_DECAY, _REFUTED = 0.95, 2.5
"""Sweeps that the IMU misled are summed with this decay. At this sum it is set aside."""


class ImuSteps(NamedTuple):
    """Means over equal steps of time, along the LiDAR's axes."""

    rates: Array
    forces: Array | None
    lever: Array
    """The IMU's position in the LiDAR's frame."""
    period: float
    """Seconds between the samples that they come from."""


class LidarImuBuffer:
    def __init__(self) -> None:
        self._clock, self._history = SampleClock(), ImuHistory(_KEPT, needs_force=False)
        self._lidar_from_imu = np.eye(4)
        self._has_gravity = False
        self._misled, self._refuted = 0.0, False
        self._problem = ""

    @property
    def state(self) -> str:
        if not self._history.frame or self._problem:
            return "unused"
        return "refuted" if self._refuted else "used" if self._has_gravity else "gyro only"

    def add(self, samples: Sequence[Imu], tree: TransformTree, sweep: Reading) -> None:
        """Call it for each sweep, also without samples."""
        if usable := [one for one in samples if math.hypot(*one.rate) < FASTEST]:
            self._append(usable)
        if not self._history.frame:
            return
        self._problem = ""
        if abs(sweep.stamp - self._history.stamps[-1]) > SECOND:
            self._problem = "it has stopped or is on another clock; check it, or set imu.offset"
        try:
            self._lidar_from_imu = tree.lookup(sweep.frame, self._history.frame, sweep.stamp).matrix
        except TransformError as error:
            self._problem = str(error)

    def steps(self, start: int, end: int, count: int) -> ImuSteps | None:
        """`end` may precede `start`. None unless the samples cover that time."""
        if self._problem or len(self._history.stamps) < 2:
            return None
        times, seconds = (self._history.stamps - start) / SECOND, (end - start) / SECOND
        low, high = sorted((0.0, seconds))
        first, last = times.searchsorted((low, high))
        if np.diff([low, *times[first:last], high]).max() > _LONGEST_STEP:
            return None
        if times[-1] < high - _LONGEST_STEP or times[0] > low + _LONGEST_STEP:
            return None
        period = float(times[-1] - times[0]) / (len(times) - 1)
        # Each step is sampled as finely as the IMU is, so that vibration does not alias.
        parts = min(int(abs(seconds) / count / period) + 1, 20)
        moments = (np.arange(count * parts) + 0.5) * seconds / (count * parts)
        values = np.array(
            [np.interp(moments, times, column) for column in self._history.readings.T]
        )
        means, rotation = values.reshape(6, count, parts).mean(2), self._lidar_from_imu[:3, :3]
        rates, forces = (rotation @ means[:3]).T, (rotation @ means[3:]).T
        sound = self._has_gravity and np.isfinite(forces).all()
        return ImuSteps(rates, forces if sound else None, self._lidar_from_imu[:3, 3], period)

    @property
    def refuted(self) -> bool:
        """Whether it has misled too many sweeps. It is tried again a few seconds later."""
        return self._refuted

    def refute(self) -> None:
        self._misled, self._refuted = _REFUTED, True

    def judge(self, misled: bool) -> None:
        """Call it for each registered sweep."""
        self._misled = _DECAY * self._misled + misled
        self._refuted = self._misled > (_REFUTED / 10 if self._refuted else _REFUTED)

    def verdicts(self) -> list[Verdict]:
        if not self._has_gravity or self._history.accelerometer.unit != "g":
            return []
        text = "the accelerometer's unit is g, which the node converts"
        cure = "make its driver send m/s²"
        return [Verdict("imu", Aspect.UNITS, State.WRONG, text, cure, size=GRAVITY)]

    def diagnostics(self) -> list[Diagnostic]:
        cause = self._problem
        if self.state == "refuted":
            cause = "it moves otherwise than the LiDAR; check its mount in TF, units and stamps"
        return [unused_input("imu", cause, "the IMU")] if cause else []

    def _append(self, samples: Sequence[Imu]) -> None:
        self._history.add([replace(one, stamp=self._clock.time_of(one.stamp)) for one in samples])
        force = np.median(np.nan_to_num(lengths(self._history.readings[:, 3:]))) / GRAVITY
        self._has_gravity = bool(1 / _NEAR_GRAVITY < force < _NEAR_GRAVITY)
