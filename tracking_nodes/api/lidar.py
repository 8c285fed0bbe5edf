"""Odometry from a 3D LiDAR. Poses are 4x4 matrices, in metres."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

from numpy.typing import ArrayLike

from tracking_nodes.api.arrays import imu_samples
from tracking_nodes.api.sensors import IMU, LIDAR
from tracking_nodes.api.slam import OdometryUpdate
from tracking_nodes.api.stepper import Events, Stepper, seconds_of
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.lidar_odometry.topics import KEYFRAME
from tracking_nodes.core.stream.readings import Cloud, Imu, Odometry, Payload
from tracking_nodes.core.threads import one_thread


@dataclass(frozen=True, eq=False)
class LidarUpdate(OdometryUpdate):
    INPUTS: ClassVar = "lidar_odometry", "lidar_keyframe"

    degenerate: tuple[str, ...] = ()
    """Of x, y, z, roll, pitch and yaw: the robot's axes along which the sweep shows no motion."""
    points: Array | None = None
    """(n, 3): the sweep, deskewed to its stamp, in the LiDAR's frame."""


class LidarOdometry(Stepper):
    NODE = "lidar_odometry"
    RATE = 10

    def __init__(
        self,
        *,
        mount: ArrayLike | None = None,
        imu_mount: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        """Mounts are poses in `base_link`. For wheel odometry, call `set_transform` each sweep."""
        super().__init__(**parameters)
        self._describe(mounts={LIDAR: mount, IMU: imu_mount})

    def update(
        self,
        points: ArrayLike | Cloud,
        *,
        imu: Sequence[Imu] | ArrayLike = (),
        camera_odom: Sequence[OdometryUpdate | Odometry] = (),
        stamp: float | None = None,
    ) -> LidarUpdate:
        """`points` is (n, 3), or a structured array that may have a time field.

        `imu` holds the new samples up to the sweep's last point: a source's readings, or rows of
        seconds, three rates and three accelerations. `camera_odom` holds the new results of
        `VisualOdometry.update`.
        """
        samples, lidar = imu_samples(imu, IMU), getattr(points, "frame", LIDAR)
        if samples and not self._capability.tree.joins(samples[0].frame, lidar):
            raise DataError("imu needs its mount and the LiDAR's; give both, or their transforms")
        found = (one.odometry if isinstance(one, OdometryUpdate) else one for one in camera_odom)
        poses = Events(filter(None, found))
        if (samples or poses) and stamp is None and not isinstance(points, Cloud):
            raise DataError("with imu or camera_odom, the points need their stamp, in seconds")
        step = self._step(
            stamp, points=points, imu=Events(samples) or None, camera_odom=poses or None
        )
        estimate = step.result
        with one_thread():
            keyframes = tuple(step.output(KEYFRAME))
        if not (odometry := estimate.odometry):
            return LidarUpdate(seconds_of(step), estimate.state.value, scale="lidar")
        return LidarUpdate(
            seconds_of(step),
            estimate.state.value,
            odometry.pose.matrix,
            odometry.pose_covariance,
            odometry.frame,
            scale="lidar",
            odometry=odometry,
            keyframes=cast("tuple[Payload, ...]", keyframes),
            degenerate=self._capability.status.degenerate,
            points=estimate.deskewed(),
        )
