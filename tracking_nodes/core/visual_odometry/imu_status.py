"""What diagnostics say of the IMU's part in odometry."""

from typing import NamedTuple

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.visual_odometry.imu_buffer import CameraImuBuffer
from tracking_nodes.core.visual_odometry.run import NO_SCALE, OdometryRun

_NO_GRAVITY = (
    "the accelerometer shows no gravity, so only the gyro is used; publish its raw readings in m/s²"
)
_REFUTED = (
    "the IMU's motion is not the camera's, so it gives no scale and bridges nothing; "
    "check its mount in TF, its axes and its stamps"
)
_NO_SCALE = "the IMU gives the scale once the robot has changed its speed or direction enough"
_NOT_LEVEL = "odom is not level; if the IMU's mount is right, call reset while the robot stands"


class ImuStatus(NamedTuple):
    imu: CameraImuBuffer
    run: OdometryRun | None

    def figures(self) -> dict[str, object]:
        if not (self.run and self.imu.usable):
            return {"imu": "unused"}
        inertial = self.run.inertial
        return {
            "imu": "refuted" if inertial.refuted else "used" if inertial.fit else "unproven",
            "imu_offset_ms": round(1000 * inertial.time_offset, 1),
            "level": self.run.level and not inertial.refuted,
        }

    def diagnostics(self) -> list[Diagnostic]:
        """`Gyro` speaks for an IMU that is not used at all."""
        if not self.run or self.imu.view_from_imu is None:
            return []
        if not self.imu.usable:
            return [Diagnostic(Level.WARN, "inertial", _NO_GRAVITY)]
        if self.run.inertial.refuted:
            return [Diagnostic(Level.WARN, "inertial", _REFUTED)]
        if self.run.scale == NO_SCALE:
            return [Diagnostic(Level.OK, "inertial", _NO_SCALE)]
        if self.run.inertial.fit and not self.run.level:
            return [Diagnostic(Level.WARN, "inertial", _NOT_LEVEL)]
        return []
