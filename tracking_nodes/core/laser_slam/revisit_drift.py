"""The robot's covariance in a map that has no graph, and so no list of its loops."""

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.drift import Drift, carried
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.scan_odometry import WINDOW
from tracking_nodes.core.laser_slam.tracked import TrackedScan

_CELL = 1.0
"""Metres. Two scans from one such square see the same walls, so the later is tied to the map."""


class RevisitDrift(Drift):
    """Where the robot has been before, it is as certain as it was the first time."""

    def __init__(self, start: TrackedScan) -> None:
        super().__init__(start)
        self._first_visits: dict[tuple[float, float], tuple[int, Planar, Array]] = {}

    def visit(self, tracked: TrackedScan, keyframe: int, map_from_base: Planar) -> None:
        """For each keyframe, after `extend`."""
        cell, now = (map_from_base.x // _CELL, map_from_base.y // _CELL), self.at(tracked)
        first, pose, then = self._first_visits.setdefault(cell, (keyframe, map_from_base, now))
        if keyframe - first >= WINDOW and not tracked.degenerate:
            known = carried(then, pose.to(map_from_base))
            if known.trace() < now.trace():
                self.tie(known)
