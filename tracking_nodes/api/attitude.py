"""Orientation from an IMU."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from tracking_nodes.api.slam import OdometryUpdate
from tracking_nodes.api.stepper import Stepper, seconds_of
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Quaternion
from tracking_nodes.core.stream.readings import Imu, Odometry


@dataclass(frozen=True, eq=False)
class Orientation:
    stamp: float
    quaternion: Quaternion | None
    """x, y, z, w of the IMU in a level frame whose heading is 0 at the first sample.

    None, like the covariance, while the gyro disagrees with gravity. `warnings` then says why.
    """
    covariance: Array | None
    gyro_bias: Array


class Attitude(Stepper):
    NODE = "attitude"

    def update(
        self,
        imu: ArrayLike | Imu,
        *,
        odometry: OdometryUpdate | Odometry | None = None,
        stamp: float | None = None,
    ) -> Orientation:
        """`imu` is (rate, acceleration), in rad/s and m/s²."""
        if stamp is None and not isinstance(imu, Imu):
            raise DataError("an IMU's sample needs its stamp, in seconds")
        pose = odometry.odometry if isinstance(odometry, OdometryUpdate) else odometry
        step = self._step(stamp, imu=imu, odometry=pose)
        found = step.result.imu
        return Orientation(
            seconds_of(step),
            found.orientation if found else None,
            found.orientation_covariance if found else None,
            step.result.bias.copy(),
        )
