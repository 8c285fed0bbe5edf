"""Compares the LiDAR's own motion with TF's odometry, and a gyro's turns with the LiDAR's."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.motion_check import MotionCheck
from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import GyroOdometer, PoseOdometer
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Imu, Reading
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict

_TRUSTED = 2.5
"""A ratio of lengths. A LiDAR's ranges are exact or in another unit, such as the foot."""


class LidarCheck:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        self._tree = tree
        self.path, self._body_turns, self._rates = PoseOdometer(), PoseOdometer(), GyroOdometer()
        comparison = MotionComparison(
            "points",
            "the LiDAR",
            scaled="points",
            scale_parameter="points.scale",
            trusted=_TRUSTED,
            values=values,
        )
        self.odometry = OdometryCheck(tree, comparison, self.path, thorough)
        comparison = MotionComparison(
            "imu",
            "the gyro",
            "the LiDAR",
            scaled="imu",
            scale_parameter="gyro_scale",
            withholds=False,
            gyro=True,
            values=values,
        )
        self._gyro = MotionCheck(comparison, self._rates, self._body_turns)
        self._gyro.thorough = thorough
        self._imu = self._root = ""

    @property
    def trusts_wheels(self) -> bool:
        wrong = (self.odometry.check.wrong(ODOMETRY, one) for one in (Aspect.UNITS, Aspect.MOTION))
        return not self.odometry.withholds and not any(wrong)

    @property
    def refutes_imu(self) -> bool:
        return any(self._gyro.wrong("imu", one) for one in (Aspect.UNITS, Aspect.MOUNT))

    def add_samples(self, samples: Sequence[Imu]) -> None:
        for imu in samples:
            if math.isfinite(sum(imu.rate.tolist())):
                self._rates.add(imu.stamp, imu.rate)
                self._imu = imu.frame

    def record(self, tracked: TrackedSweep, cloud: Reading, root: str, odom_frame: str) -> None:
        """`odom_frame` is empty if TF's odometry is no evidence.

        A pose that leans on the other sensors is no evidence about them.
        """
        stamp, self._root = cloud.stamp, root
        if len(tracked.unseen):
            self.path.interrupt()
            self._body_turns.interrupt()
        else:
            pose = Pose.from_matrix(tracked.pose)
            self.path.add(stamp, pose)
            if self._imu:
                self._body_turns.add(stamp, pose @ self._tree.lookup(cloud.frame, root, stamp))
        if odom_frame:
            self.odometry.update(cloud.frame, odom_frame, stamp)
        elif self.odometry.withholds:
            self.odometry.check.acquit(stamp)
        if self._imu and self._gyro.is_due(stamp):
            with suppress(TransformError):
                self._gyro.remount(self._tree.lookup(root, self._imu, stamp), stamp)
                self._gyro.test(stamp)

    def conclude(self) -> None:
        self.odometry.conclude()
        if self._gyro.fit:
            self._gyro.conclude(self._rates.newest or 0)

    def verdicts(self) -> list[Verdict]:
        """The gyro is not blamed for what odometry has shown to be the LiDAR's fault."""
        found = self.odometry.verdicts()
        wrong = (one for one in found if one.state is State.WRONG)
        faults = {one.aspect for one in wrong if one.sensor == "points"}
        for one in self._gyro.verdicts() if self._tree.joins(self._imu, self._root) else ():
            if one.aspect not in faults:
                found.append(with_mount(one, self._tree, self._root, self._imu))
        return found
