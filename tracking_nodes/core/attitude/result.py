"""What `attitude` says about one IMU sample."""

from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Imu, PoseEstimate

LEVEL = "level"
"""The frame that orientations are in: z is up, and x is where the IMU first headed."""


@dataclass(frozen=True, eq=False)
class Oriented:
    imu: Imu | None
    """With its orientation, in m/s², and with the bias taken from its rate.

    None while the gyro disagrees with gravity.
    """
    bias: Array

    def pose(self) -> PoseEstimate | None:
        if self.imu is None:
            return None
        assert self.imu.orientation and self.imu.orientation_covariance is not None
        covariance = np.pad(self.imu.orientation_covariance, (3, 0))
        return PoseEstimate(self.imu.stamp, LEVEL, Pose(rotation=self.imu.orientation), covariance)
