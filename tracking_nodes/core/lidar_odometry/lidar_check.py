"""Compares the LiDAR's own motion with TF's odometry, and a gyro's turns with the LiDAR's."""

from collections.abc import Mapping
from typing import Any

from tracking_nodes.core.estimation.motion_verdicts import TRUSTED_RANGES, MotionComparison
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.stream.ego_motion_check import EgoMotionCheck
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.verdicts import ODOMETRY, Aspect


class LidarCheck(EgoMotionCheck):
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        comparison = MotionComparison(
            "points",
            "the LiDAR",
            scaled="points",
            scale_parameter="points.scale",
            trusted=TRUSTED_RANGES,
            values=values,
        )
        super().__init__(tree, comparison, thorough)

    @property
    def trusts_wheels(self) -> bool:
        wrong = (self.odometry.check.wrong(ODOMETRY, one) for one in (Aspect.UNITS, Aspect.MOTION))
        return not self.odometry.withholds and not any(wrong)

    def record(self, tracked: TrackedSweep, cloud: Reading, root: str, odom_frame: str) -> None:
        """A pose that leans on the other sensors is no evidence about them."""
        stamp = cloud.stamp
        if len(tracked.unseen):
            self.path.interrupt()
            self.imu.turns.interrupt()
        else:
            pose = Pose.from_matrix(tracked.pose)
            self.path.add(stamp, pose)
            if self.imu.frame:
                self.imu.turns.add(stamp, pose @ self._tree.lookup(cloud.frame, root, stamp))
        self._compare(cloud, root, odom_frame)
