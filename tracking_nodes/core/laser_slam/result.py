"""What `laser_slam` says about one scan."""

from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.odometry_edge import MATCH_SIGMAS
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stream.readings import PoseEstimate

ON_FLOOR = [0, 1, 5]
"""Where x, y and yaw are in a covariance of ROS."""


@dataclass(frozen=True, eq=False)
class LaserEstimate:
    tracked: TrackedScan
    fix: LaserFix | None
    """None until it is known where in a loaded map the robot is. So is `pose`."""
    pose: PoseEstimate | None
    odometry: Edge | None
    """The edge from odometry to the robot, if this node owns it."""
    revised: tuple[LaserFix, ...] = ()
    """New fixes for all earlier scans, if the map was begun again with another timing."""


def pose_estimate(tracked: TrackedScan, fix: LaserFix, frame: str) -> PoseEstimate:
    """The covariance is that within the map nearby. A metre stands for "not known"."""
    axes = fix.map_from_base.axes
    planar = axes @ np.linalg.inv(tracked.information + np.eye(3)) @ axes.T
    planar += np.diag(np.repeat(MATCH_SIGMAS, (2, 1)) ** 2)
    covariance = np.zeros((6, 6))
    covariance[np.ix_(ON_FLOOR, ON_FLOOR)] = planar + (0 if fix.spread is None else fix.spread)
    return PoseEstimate(tracked.stamp, frame, fix.map_from_base.spatial, covariance)
