"""Compares a camera's or a 3D LiDAR's own odometry with that on TF, and with a gyro."""

from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.imu_check import ImuCheck
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.verdicts import Verdict


class EgoMotionCheck:
    """A subclass adds the sensor's motion to `path` and `imu.turns`, then calls `_compare`."""

    def __init__(self, tree: TransformTree, comparison: MotionComparison, thorough: bool) -> None:
        self._tree, self.path = tree, PoseOdometer()
        self.odometry = OdometryCheck(tree, comparison, self.path, thorough)
        self.imu = ImuCheck(tree, comparison.sensor, comparison.called, comparison.values, thorough)

    def conclude(self) -> None:
        self.odometry.conclude()
        self.imu.conclude()

    def verdicts(self) -> list[Verdict]:
        found = self.odometry.verdicts()
        return found + self.imu.verdicts(found)

    def _compare(self, reading: Reading, root: str, odom_frame: str) -> None:
        """`odom_frame` is empty if TF's odometry is no evidence, being made from this node's."""
        if odom_frame:
            self.odometry.update(reading.frame, odom_frame, reading.stamp)
        elif self.odometry.withholds:
            self.odometry.check.clear_faults(reading.stamp)
        self.imu.update(root, reading.stamp)
