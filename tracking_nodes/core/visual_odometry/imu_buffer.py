"""The IMU's recent samples, in SI units and along the axes of the camera's view."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.preintegration import ImuSamples
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import Accelerometer
from tracking_nodes.core.stream.readings import Imu

HISTORY = 12 * SECOND
"""Nanoseconds of samples that are kept."""
_MARGIN = SECOND // 2
"""Before the first moment that is asked for, to allow for the time offset."""
_UP_SPAN = SECOND // 2
"""Over which the accelerometer is averaged for a first idea of the vertical."""


class ImuBuffer:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.view_from_imu: Array | None = None
        """None while the IMU is not to be used."""
        self.accelerometer = Accelerometer()
        self._stamps = np.zeros(0, np.int64)
        self._readings = np.zeros((0, 6))
        self._frame = ""
        self._last = 0

    @property
    def usable(self) -> bool:
        return self.view_from_imu is not None and len(self._stamps) > 0

    def add(self, samples: Sequence[Imu]) -> None:
        """They have the stamps at which they were taken."""
        stamps: list[int] = []
        readings: list[tuple[Array, Array]] = []
        for imu in samples:
            seconds, self._last = (imu.stamp - self._last) / SECOND, imu.stamp
            force = self.accelerometer.read(imu.acceleration, min(max(seconds, 0), 0.1))
            if seconds < 0 or imu.frame != self._frame or self.accelerometer.changed:
                self._stamps, self._readings = self._stamps[:0], self._readings[:0]
                stamps, readings, self._frame = [], [], imu.frame
            if force is not None:
                stamps.append(imu.stamp)
                readings.append((imu.rate, force))
        if stamps:
            first = np.searchsorted(self._stamps, stamps[-1] - HISTORY)
            self._stamps = np.append(self._stamps[first:], stamps)
            self._readings = np.vstack([self._readings[first:], np.reshape(readings, (-1, 6))])

    def since(self, stamp: int) -> ImuSamples:
        """Only while `usable`."""
        assert self.view_from_imu is not None
        first = max(np.searchsorted(self._stamps, stamp - _MARGIN) - 2, 0)
        stamps, turn = self._stamps[first:], self.view_from_imu[:3, :3].T
        rates, forces = self._readings[first:, :3] @ turn, self._readings[first:, 3:] @ turn
        period = np.sort(np.diff(stamps))[len(stamps) // 2 - 1] / SECOND if len(stamps) > 1 else 0
        return ImuSamples(stamps, rates, forces, max(period, 1e-4), self.view_from_imu[:3, 3])

    def up(self, stamp: int) -> Array:
        """The direction of the specific force about then. Only while `usable`."""
        samples = self.since(stamp)
        apart = np.abs(samples.stamps - stamp)
        force = samples.forces[apart <= max(apart.min(), _UP_SPAN)].mean(axis=0)
        return force / (np.linalg.norm(force) + 1e-12)
