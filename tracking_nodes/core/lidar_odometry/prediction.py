"""Predicts the LiDAR's path through a sweep: by the IMU, other odometries, or its last twist."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.icp import Registration
from tracking_nodes.core.lidar_odometry.aiding import Aid, Aiding
from tracking_nodes.core.lidar_odometry.imu_buffer import ImuSteps, LidarImuBuffer
from tracking_nodes.core.lidar_odometry.motion import STEPS, MotionState
from tracking_nodes.core.lidar_odometry.sweeps import SweepPath, ThinSweep
from tracking_nodes.core.stamps import SECOND, nanoseconds

ALL, NONE = np.eye(6), np.zeros((0, 6))
"""As sets of directions."""

_CALM, _JOLTED = np.array([0.5, 0.15]), np.array([5.0, 4.0])
"""m/s and rad/s per √s by which the velocities change: of a vehicle, and of a jerked hand."""
_CALMING = 0.8
"""The share of the squared agility that is kept from one sweep to the next."""
_STRIDE, _MOST_STRIDES = SECOND // 10, 100
"""A gap between sweeps is crossed in such steps, so that the aids can steer."""
_COASTING, _INERTIAL = SECOND, 3 * SECOND
"""How long a pose is carried without sweeps or aids: by the last twist, and by an IMU."""
_BLIND = (1.0, 0.5)
"""m/s and rad/s, one sigma, of the motion after that."""


class TrackedSweep(NamedTuple):
    sweep: ThinSweep
    motion: MotionState
    """At the middle of the sweep."""
    path: SweepPath
    registration: Registration | None = None
    """None if the sweep did not give the pose."""
    aid: Aid | None = None
    gyro: bool = False
    inertial: bool = False
    """Whether a gyro has carried the prediction, and whether an accelerometer has too."""
    shake: float = 0.0
    """One sigma of the angular acceleration that `path` leaves out, in rad/s²."""
    held: bool = False
    """Whether the motion has been unknown for too long, so that the pose was left where it was."""

    @property
    def pose(self) -> Array:
        """`map_from_lidar` at the sweep's stamp."""
        return self.path.at((self.sweep.stamp - self.sweep.middle) / SECOND)

    @property
    def unseen(self) -> Array:
        """(k, 6): the directions in which the pose does not come from the sweep."""
        return self.registration.degenerate if self.registration else ALL

    def in_map(self, indices: Array | slice = slice(None)) -> Array:
        """These of the sweep's points, deskewed."""
        sweep, pose = self.sweep, self.motion.pose
        points = self.path.deskewed(sweep.points[indices], sweep.offsets[indices], pose)
        return matrices.apply(pose, points)

    def along(self, path: SweepPath) -> "TrackedSweep":
        """With a path that has been refined."""
        twist = matrices.difference(path.poses[-1], path.poses[0]) / (2 * path.half)
        motion = replace(self.motion, pose=path.poses[len(path.poses) // 2], twist=twist)
        return self._replace(motion=motion, path=path)

    def placed_at(self, pose: Array) -> "TrackedSweep":
        """Moved as a whole, by a little, so that it has this pose at its stamp."""
        shift = pose @ matrices.inverse(self.pose)
        motion = replace(self.motion, pose=shift @ self.motion.pose)
        return self._replace(motion=motion, path=self.path._replace(poses=shift @ self.path.poses))


class Predictor:
    def __init__(self, imu: LidarImuBuffer, aiding: Aiding) -> None:
        self._imu, self._aiding, self._agility = imu, aiding, _JOLTED / 2

    def predict(
        self,
        motion: MotionState,
        sweep: ThinSweep,
        unseen: Array,
        measured: int,
        jolted: bool = False,
    ) -> TrackedSweep:
        """The aids steer it in the `unseen` directions, and in all of them across a gap.

        `measured` is the last stamp with evidence of the motion. A `jolted` prediction is wide,
        and does without the IMU.
        """
        start, span = motion.stamp, sweep.middle - motion.stamp
        agility, held = _JOLTED if jolted else self._agility, False
        strides = min(max(round(span / _STRIDE), 1), _MOST_STRIDES)
        for stride in range(1, strides + 1):
            begin, end = motion.stamp, start + span * stride // strides
            directions = unseen if stride == strides else ALL
            imu = None if jolted else self._imu_steps(begin, end)
            aid = self._aiding.between(begin, end) if len(directions) else None
            inertial = imu is not None and imu.forces is not None
            if not aid and end - measured > (_INERTIAL if inertial else _COASTING):
                seconds = math.sqrt(2 * abs((end - measured) * (end - begin))) / SECOND
                motion, held = motion.held(end).drifted(*np.multiply(_BLIND, seconds)), True
                continue
            motion = motion.predicted(end, imu, agility)
            if aid:
                axes, measured = np.kron(np.eye(2), motion.pose[:3, :3]), end
                motion = motion.aided(axes @ aid.twist, axes @ aid.covariance @ axes.T, directions)
        shake = (_CALM if imu else agility)[1] / math.sqrt(_STRIDE / SECOND)
        path = self.path(motion, sweep, jolted)
        return TrackedSweep(sweep, motion, path, None, aid, imu is not None, inertial, shake, held)

    def path(self, motion: MotionState, sweep: ThinSweep, jolted: bool = False) -> SweepPath:
        if not sweep.half:
            return SweepPath(np.array([motion.pose] * 3), 0.0)
        halves = []
        for seconds in (-sweep.half, sweep.half):
            end = sweep.middle + nanoseconds(seconds)
            imu = None if jolted else self._imu_steps(sweep.middle, end)
            halves.append(motion.path(seconds, imu)[0])
        return SweepPath(np.concatenate([halves[0][:0:-1], halves[1]]), sweep.half)

    def adapt(self, before: MotionState, after: MotionState) -> None:
        """The velocities are expected to change as fast as they lately have."""
        seconds = max((after.stamp - before.stamp) / SECOND, 1e-3)
        changes = np.square(after.twist - before.twist).reshape(2, 3).sum(1) / seconds
        squares = _CALMING * self._agility**2 + (1 - _CALMING) * changes
        self._agility = np.sqrt(squares).clip(_CALM, _JOLTED)

    def _imu_steps(self, start: int, end: int) -> ImuSteps | None:
        return None if self._imu.refuted else self._imu.steps(start, end, STEPS)
