"""Compares the LiDAR's own motion with TF's odometry, and a gyro's turns with the LiDAR's."""

from collections.abc import Mapping
from typing import Any

from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.stream.imu_check import ImuCheck
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, Verdict

_TRUSTED = 2.5
"""A ratio of lengths. A LiDAR's ranges are exact or in another unit, such as the foot."""


class LidarCheck:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        self._tree = tree
        self.path = PoseOdometer()
        comparison = MotionComparison(
            "points",
            "the LiDAR",
            scaled="points",
            scale_parameter="points.scale",
            trusted=_TRUSTED,
            values=values,
        )
        self.odometry = OdometryCheck(tree, comparison, self.path, thorough)
        self.imu = ImuCheck(tree, "points", "the LiDAR", values, thorough)

    @property
    def trusts_wheels(self) -> bool:
        wrong = (self.odometry.check.wrong(ODOMETRY, one) for one in (Aspect.UNITS, Aspect.MOTION))
        return not self.odometry.withholds and not any(wrong)

    def record(self, tracked: TrackedSweep, cloud: Reading, root: str, odom_frame: str) -> None:
        """`odom_frame` is empty if TF's odometry is no evidence.

        A pose that leans on the other sensors is no evidence about them.
        """
        stamp = cloud.stamp
        if len(tracked.unseen):
            self.path.interrupt()
            self.imu.turns.interrupt()
        else:
            pose = Pose.from_matrix(tracked.pose)
            self.path.add(stamp, pose)
            if self.imu.frame:
                self.imu.turns.add(stamp, pose @ self._tree.lookup(cloud.frame, root, stamp))
        if odom_frame:
            self.odometry.update(cloud.frame, odom_frame, stamp)
        elif self.odometry.withholds:
            self.odometry.check.acquit(stamp)
        self.imu.update(root, stamp)

    def conclude(self) -> None:
        self.odometry.conclude()
        self.imu.conclude()

    def verdicts(self) -> list[Verdict]:
        found = self.odometry.verdicts()
        return found + self.imu.verdicts(found)
