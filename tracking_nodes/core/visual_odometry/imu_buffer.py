"""The IMU's recent samples, in SI units and along the axes of the camera's view."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.imu_history import ImuHistory
from tracking_nodes.core.estimation.preintegration import ImuSamples
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Imu

HISTORY = 12 * SECOND
"""Nanoseconds of samples that are kept."""
_MARGIN = SECOND // 2
"""Before the first moment that is asked for, to allow for the time offset."""
_UP_SPAN = SECOND // 2
"""Over which the accelerometer is averaged for a first idea of the vertical."""


class CameraImuBuffer:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.view_from_imu: Array | None = None
        """None while the IMU is not to be used."""
        self._history = ImuHistory(HISTORY, needs_force=True)
        self.accelerometer = self._history.accelerometer

    @property
    def usable(self) -> bool:
        return self.view_from_imu is not None and len(self._history.stamps) > 0

    def add(self, samples: Sequence[Imu]) -> None:
        """They have the stamps at which they were taken."""
        self._history.add(samples)

    def since(self, stamp: int) -> ImuSamples:
        """Only while `usable`."""
        assert self.view_from_imu is not None
        stamps, readings = self._history.stamps, self._history.readings
        first = max(np.searchsorted(stamps, stamp - _MARGIN) - 2, 0)
        stamps, turn = stamps[first:], self.view_from_imu[:3, :3].T
        rates, forces = readings[first:, :3] @ turn, readings[first:, 3:] @ turn
        period = np.sort(np.diff(stamps))[len(stamps) // 2 - 1] / SECOND if len(stamps) > 1 else 0
        return ImuSamples(stamps, rates, forces, max(period, 1e-4), self.view_from_imu[:3, 3])

    def up(self, stamp: int) -> Array:
        """The direction of the specific force about then. Only while `usable`."""
        samples = self.since(stamp)
        apart = np.abs(samples.stamps - stamp)
        force = samples.forces[apart <= max(apart.min(), _UP_SPAN)].mean(axis=0)
        return force / (np.linalg.norm(force) + 1e-12)
