"""Covariance of the odometry edge between two keyframes."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.floor_graph import Uncertainty
from tracking_nodes.core.laser_slam.scan_odometry import KEY_STEP
from tracking_nodes.core.laser_slam.tracked import TrackedScan, weakest
from tracking_nodes.core.stamps import SECOND

MATCH_SIGMAS = 0.01, 0.003
"""Of one keyframe's match, in metres and radians."""
_DRIFT = 0.02
"""Of scan matching, as a share of the way, at most."""
_SLIP, _SWERVE = 0.1, 0.05
"""The wheels' sigmas in a metre of the way: metres and radians."""
_PACE, _FURTHEST = 0.3, 15.0
"""How fast and how far a robot may go unnoticed, with neither wheels nor landmarks."""
_BLUNDER = 0.2, 0.1
"""The sigmas of a shaky match."""
_LEVER = 20.0
"""Metres of drift that a radian of uncertainty in the heading is taken to cause."""
_HEADED = 2500.0
"""The information from which a scan gives the heading."""


class OdometryEdge:
    def __init__(self, start: TrackedScan) -> None:
        self._last = start
        self._way = self._slack = self._lost = 0.0
        self._axis: Array = np.zeros(2)
        self._shaky = False

    def extend(self, tracked: TrackedScan) -> None:
        last, self._last = self._last, tracked
        metres = last.local_from_base.to(tracked.local_from_base).length
        self._way += metres
        self._shaky |= tracked.shaky
        if tracked.degenerate:
            unseen = _PACE * (tracked.stamp - last.stamp) / SECOND
            self._slack += _SLIP * metres if tracked.wheeled else unseen
            self._axis = tracked.local_from_base.rotation @ weakest(tracked.information)[1]
            self._lost += metres * (tracked.information[2, 2] < _HEADED)

    def blind_sigmas(self) -> tuple[float, float]:
        """Metres and radians from shaky scans, and from those that gave no heading."""
        return (
            _SLIP * self._lost + _BLUNDER[0] * self._shaky,
            _SWERVE * self._lost + _BLUNDER[1] * self._shaky,
        )

    def uncertainty(self) -> Uncertainty:
        steps = max(self._way / KEY_STEP[0], 1.0)
        slip, swerve = self.blind_sigmas()
        sigmas = MATCH_SIGMAS[0] * steps + slip, MATCH_SIGMAS[1] * math.sqrt(steps) + swerve
        slack = min(self._slack, _FURTHEST) * self._axis @ self._last.local_from_base.rotation
        return Uncertainty(sigmas, slack, _DRIFT * self._way + _LEVER * swerve)
