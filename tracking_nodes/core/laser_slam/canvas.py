"""Draws a graph's scans into an occupancy grid."""

import threading
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.floor_graph import GraphKeyframe
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid


class Canvas:
    """Adds the new scans to what it drew last, unless keyframes have moved since."""

    def __init__(self, resolution: float) -> None:
        self._lock = threading.Lock()
        self._grids = Grids(resolution)
        self._poses = np.zeros((0, 3))
        self._last = 0

    def paint(self, keyframes: Sequence[GraphKeyframe], poses: Array, last: int) -> Grid:
        """The first `len(poses)` keyframes. Of the last one's later scans, the first `last`."""
        with self._lock:
            done = len(self._poses)
            behind = (len(poses), last) < (done, self._last)
            if behind or not np.array_equal(poses[:done], self._poses):
                self._grids, done = Grids(self._grids.resolution), 0
            for number in range(max(done - 1, 0), len(poses)):
                keyframe, pose = keyframes[number], Planar(*poses[number].tolist())
                if number >= done:
                    self._grids.insert(keyframe.oriented_scan, pose)
                first = 0 if number >= done else self._last
                for step, oriented_scan in keyframe.later[
                    first : last if number == len(poses) - 1 else None
                ]:
                    self._grids.insert(oriented_scan, pose @ step)
            self._poses, self._last = poses, last
            return self._grids.picture()
