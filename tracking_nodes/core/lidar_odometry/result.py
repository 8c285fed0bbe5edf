"""What `lidar_odometry` says about one sweep."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry


class LidarState(Enum):
    STARTING = "starting"
    """No sweep has had enough points yet."""
    TRACKING = "tracking"
    DEGENERATE = "degenerate"
    """The sweep leaves some direction open, in which the pose goes by other evidence."""
    BRIDGING = "bridging"
    """The sweep is of no use, and the whole pose goes by other evidence."""
    LOST = "lost"
    WITHHELD = "withheld"
    """It tracks, but the evidence contradicts the rig's set-up."""


@dataclass(frozen=True, eq=False)
class LidarEstimate:
    stamp: int
    state: LidarState
    sweep: Sweep
    tracked: TrackedSweep | None = None
    odometry: Odometry | None = None
    edges: tuple[Edge, ...] = ()

    def deskewed(self) -> Array:
        """(n, 3) float32: every return, in the LiDAR's frame at the stamp."""
        if self.sweep.times is None or not (tracked := self.tracked):
            return self.sweep.points
        offsets = self.sweep.times - np.float32((tracked.sweep.middle - self.stamp) / SECOND)
        return tracked.path.deskewed(self.sweep.points, offsets, tracked.pose)
