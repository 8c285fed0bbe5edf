"""Turns the LiDAR's pose in its map into the robot's in `odom`, with twist and covariances."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar_odometry.motion import TWIST
from tracking_nodes.core.lidar_odometry.scan_to_map import TrackedSweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry

_SCALE = 0.002
"""One sigma of a LiDAR's scale, by the calibration of its ranges and beams."""
_FLOOR = 1e-10 * np.eye(6)
"""Added to each published covariance, to keep it positive definite."""


class OdomFrame:
    """The map's frame is `odom`."""

    def __init__(self) -> None:
        self._last: tuple[int, Array] | None = None
        self._stretch = np.zeros((2, 6))
        """One sigma of what the errors of the LiDAR's scale and of the aids' have added."""

    def advance(
        self, tracked: TrackedSweep, frames: tuple[str, str], child_from_lidar: Pose
    ) -> Odometry:
        stamp, lidar, motion = tracked.sweep.stamp, tracked.pose, tracked.motion
        lidar_from_child = child_from_lidar.inverse().matrix
        pose = lidar @ lidar_from_child
        to_child = matrices.adjoint(matrices.rigid(np.eye(3), lidar[:3, 3] - pose[:3, 3]))
        to_own_axes = np.kron(np.eye(2), pose[:3, :3].T) @ to_child

        twist = to_own_axes @ motion.twist
        if self._last and stamp > self._last[0]:
            last_stamp, last = self._last
            self._add_stretch(tracked, lidar[:3, 3] - last[:3, 3])
            twist = matrices.to_vector(matrices.inverse(last @ lidar_from_child) @ pose)
            # A step along an arc points half its turn away from where the body was heading.
            twist[:3] = matrices.from_vector(twist / 2)[:3, :3].T @ twist[:3]
            twist *= SECOND / (stamp - last_stamp)
        self._last = stamp, lidar

        covariance = to_child @ motion.pose_covariance @ to_child.T
        covariance += self._stretch.T @ self._stretch
        twist_covariance = to_own_axes @ motion.covariance[TWIST, TWIST] @ to_own_axes.T
        return Odometry(
            stamp,
            *frames,
            Pose.from_matrix(pose),
            _definite(covariance),
            twist,
            _definite(twist_covariance),
        )

    def _add_stretch(self, tracked: TrackedSweep, step: Array) -> None:
        self._stretch[0, :3] += _SCALE * step
        if tracked.aid:
            shifts = tracked.unseen[:, :3]
            self._stretch[1, :3] += tracked.aid.scale_sigma * shifts.T @ shifts @ step


def _definite(covariance: Array) -> Array:
    return (covariance + covariance.T) / 2 + _FLOOR
