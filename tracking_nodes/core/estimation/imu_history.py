"""An IMU's recent samples in SI units, which the camera's and the LiDAR's odometry both read."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import Accelerometer
from tracking_nodes.core.stream.readings import Imu

_NO_FORCE = np.full(3, np.nan)


class ImuHistory:
    """It starts afresh if stamps go back, or the frame or the unit of acceleration changes."""

    def __init__(self, kept: int, needs_force: bool) -> None:
        """`kept` is in nanoseconds. `needs_force` leaves out samples that show no gravity."""
        self._kept, self._needs_force = kept, needs_force
        self.accelerometer = Accelerometer()
        self.stamps = np.zeros(0, np.int64)
        self.readings = np.zeros((0, 6))
        """Rates and specific forces, along the IMU's axes. A force that is of no use is NaN."""
        self.frame = ""
        self._last = 0

    def add(self, samples: Sequence[Imu]) -> None:
        """They have the stamps at which they were taken."""
        stamps: list[int] = []
        readings: list[tuple[Array, Array]] = []
        for imu in samples:
            seconds, self._last = (imu.stamp - self._last) / SECOND, imu.stamp
            force = self.accelerometer.read(imu.acceleration, min(max(seconds, 0), 0.1))
            if seconds < 0 or imu.frame != self.frame or self.accelerometer.changed:
                self.stamps, self.readings = self.stamps[:0], self.readings[:0]
                stamps, readings, self.frame = [], [], imu.frame
            if force is not None or not self._needs_force:
                stamps.append(imu.stamp)
                readings.append((imu.rate, _NO_FORCE if force is None else force))
        if stamps:
            first = np.searchsorted(self.stamps, stamps[-1] - self._kept)
            self.stamps = np.append(self.stamps[first:], stamps)
            self.readings = np.vstack([self.readings[first:], np.reshape(readings, (-1, 6))])
