"""What `laser_slam` says about one scan."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.odometry_edge import MATCH_SIGMAS
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.tracked import BLIND, TrackedScan
from tracking_nodes.core.stream.readings import PoseEstimate

ON_FLOOR = [0, 1, 5]
"""Where x, y and yaw are in a covariance of ROS."""
FLOOR_BLOCK = np.ix_(ON_FLOOR, ON_FLOOR)

_MATCH = np.diag(np.repeat(MATCH_SIGMAS, (2, 1)) ** 2)
_MAPPING, _LOCALISING = np.diag([BLIND**-2, BLIND**-2, 1.0]), np.eye(3)
"""The information that is left where a scan has none. While mapping, the drift takes over from
`BLIND` on. In a loaded map, a metre stands for "not known"."""
_LOADED_MAP = 1.5
"""On the sigmas of a match, for a map that was drawn with such errors and saved in whole cells.
A cleaner scan does not make it better."""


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
    hypotheses: tuple[Planar, ...] = ()
    """Where in a loaded map the robot may be, while it has no fix. The likeliest is first."""
    ambiguous: bool = False
    """Whether several of them fit."""


class CovarianceParts(NamedTuple):
    """The parts (3, 3) of a pose's covariance, along the robot's axes, by how long they last."""

    passing: Array
    """Of this scan's match alone."""
    nearby: Array
    """Of the map round the robot. The scans of one visit to a place share it."""
    drift: Array
    """Since the first scan. Later poses inherit it."""


def pose_errors(tracked: TrackedScan, fix: LaserFix) -> CovarianceParts:
    misfit = tracked.misfit
    information = tracked.information / misfit**2
    if fix.drift is not None:
        return CovarianceParts(np.linalg.inv(information + _MAPPING), misfit**2 * _MATCH, fix.drift)
    passing = np.linalg.inv(information + _LOCALISING)
    if fix.spread is not None:
        axes = fix.map_from_base.axes
        passing += axes.T @ fix.spread @ axes
    return CovarianceParts(
        passing, (_LOADED_MAP * max(misfit, 1.0)) ** 2 * _MATCH, np.zeros((3, 3))
    )


def pose_estimate(tracked: TrackedScan, fix: LaserFix, frame: str) -> PoseEstimate:
    """The covariance is relative to the first scan's pose, or to a loaded map."""
    axes, (passing, nearby, drift) = fix.map_from_base.axes, pose_errors(tracked, fix)
    covariance = np.zeros((6, 6))
    covariance[FLOOR_BLOCK] = axes @ (passing + nearby + drift) @ axes.T
    return PoseEstimate(tracked.stamp, frame, fix.map_from_base.spatial, covariance)
