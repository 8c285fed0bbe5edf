"""Turns the LiDAR's pose in its map into the robot's in `odom`, with twist and covariances."""

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.estimation.covariance import positive_definite
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar_odometry.motion import POSE, TWIST
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry

_SCALE = 0.002
"""One sigma of a LiDAR's scale, by the calibration of its ranges and beams."""
_MOUNT = 0.007
"""Radians, one sigma, by which a calibrated mount is off. It turns the robot's whole path."""
_BEND = 7e-5
"""Radians for each metre, one sigma, that errors of the beams' angles add, always the same way."""
_JITTER = (0.005, 3e-4)
"""Metres and radians of each pose on its own, by vibration."""
_STAMP_JITTER = 8e-4
"""Seconds, one sigma."""
_UNFITTED = 0.3
"""The share of the shaking within a sweep that ICP leaves in the pose at its stamp."""
_EASING, _UNNOTICED = 0.05, np.array([0.005, 0.001])
"""Of a correction that is held back, each sweep pays this share, and these metres and radians."""


class LidarOdomFrame:
    """The map's frame is `odom`."""

    def __init__(self) -> None:
        self.lidar_from_child = np.eye(4)
        self._last: tuple[int, Array] | None = None
        self._first: Array | None = None
        self._stretch = np.zeros(3)
        """One sigma of what the error of the aids' scale has added."""
        self._bend = np.zeros((6, 3))
        """The shift and turn so far, for one sigma of bend about each of the LiDAR's axes."""
        self._bridged, self._fitted = False, 0
        """Whether the last pose did not come from a sweep, and the stamp of the last that did."""
        self._held_back: Array = np.zeros(6)
        """The shift and turn, along the map's axes, that are still held back from the pose."""

    def advance(
        self, tracked: TrackedSweep, frames: tuple[str, str], child_from_lidar: Pose
    ) -> Odometry | None:
        """None for a late sweep, whose time has been bridged."""
        stamp, motion = tracked.sweep.stamp, tracked.motion
        if self._last and self._bridged and self._fitted < stamp <= self._last[0]:
            since = motion.twist * (self._last[0] - stamp) / SECOND
            self._held_back = matrices.difference(tracked.pose, self._last[1]) + since
            return None
        lidar = self._eased(tracked)
        self.lidar_from_child = lidar_from_child = child_from_lidar.inverse().matrix
        pose = lidar @ lidar_from_child
        to_child = matrices.adjoint(matrices.rigid(np.eye(3), lidar[:3, 3] - pose[:3, 3]))
        to_own_axes = np.kron(np.eye(2), pose[:3, :3].T) @ to_child

        shaken = _UNFITTED * tracked.shake * tracked.sweep.half**2 / 2
        jitter = np.diag(np.repeat((_JITTER[0], _JITTER[1] + shaken), 3) ** 2)
        jitter += _STAMP_JITTER**2 * np.outer(motion.twist, motion.twist)
        twist, twist_covariance = to_own_axes @ motion.twist, motion.covariance[TWIST, TWIST]
        if self._last and stamp > self._last[0]:
            seconds, last = (stamp - self._last[0]) / SECOND, self._last[1]
            self._add_systematic(tracked, lidar[:3, 3] - last[:3, 3])
            twist = matrices.twist_of(matrices.inverse(last @ lidar_from_child) @ pose, seconds)
            unseen = tracked.unseen.T @ tracked.unseen
            ends = 2 * jitter + (motion.covariance[POSE, POSE] if tracked.registration else 0)
            twist_covariance = ends / seconds**2 + unseen @ twist_covariance @ unseen
        self._last, self._first = (stamp, lidar), lidar if self._first is None else self._first

        offsets = np.column_stack([self._bend, self._held_back])
        covariance = to_child @ (motion.pose_covariance + jitter + offsets @ offsets.T) @ to_child.T
        way = lidar[:3, 3] - self._first[:3, 3]
        covariance[:3, :3] += _by_calibration(way) + np.outer(self._stretch, self._stretch)
        turned = np.eye(3) - lidar[:3, :3] @ self._first[:3, :3].T
        covariance[3:, 3:] += _MOUNT**2 * turned @ turned.T
        twist_covariance = to_own_axes @ twist_covariance @ to_own_axes.T
        twist_covariance[:3, :3] += _by_calibration(twist[:3])
        return Odometry(
            stamp,
            *frames,
            Pose.from_matrix(pose),
            positive_definite(covariance),
            twist,
            positive_definite(twist_covariance),
        )

    def _eased(self, tracked: TrackedSweep) -> Array:
        """`odom` must not jump, so what the first sweep after a bridge corrects is paid slowly."""
        if self._bridged and tracked.registration:
            self._held_back = self._held_back + tracked.registration.correction[:6]
        self._bridged = not tracked.registration and self._last is not None
        self._fitted = self._fitted if self._bridged else tracked.sweep.stamp
        if not self._held_back.any():
            return tracked.pose
        sizes = lengths(self._held_back.reshape(2, 3))
        left = np.maximum(sizes * (1 - _EASING) - _UNNOTICED, 0)
        self._held_back = self._held_back * np.repeat(left / np.maximum(sizes, 1e-12), 3)
        return matrices.displaced(tracked.pose, -self._held_back)

    def _add_systematic(self, tracked: TrackedSweep, step: Array) -> None:
        """The errors that are the same in every step, and so add up faster than noise."""
        self._bend[:3] -= matrices.cross_matrices(step) @ self._bend[3:]
        self._bend[3:] += _BEND * np.linalg.norm(step) * tracked.motion.pose[:3, :3]
        if tracked.aid:
            shifts = tracked.unseen[:, :3]
            self._stretch += tracked.aid.scale_sigma * shifts.T @ shifts @ step


def _by_calibration(way: Array) -> Array:
    """(3, 3) of a displacement or a velocity, from the errors of the scale and the mount."""
    along = np.outer(way, way)
    return _SCALE**2 * along + _MOUNT**2 * (way @ way * np.eye(3) - along)
