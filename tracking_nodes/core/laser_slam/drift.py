"""The covariance that scan matching gathers along the way.

A covariance here is (3, 3), of x, y and yaw along the robot's own axes, so it holds in any frame.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.odometry_edge import OdometryEdge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.tracked import TrackedScan

_KEYFRAME_SIGMAS = np.array([0.0015, 0.0015, 0.00035])
"""Metres and radians that each keyframe adds at the usual misfit. Far less than one match's error,
since a keyframe is matched to many before it. They grow with the square of the misfit, which is
how drift differs between real logs and simulated floors."""
_SYSTEMATIC = 0.35
"""The share of an edge's slack that is the same in the next edge, as from a wrong wheel radius."""
_UNWHEELED = 2.5
"""On those sigmas and on the slack, without wheels. The same log then drifts about so much more,
and in a blank corridor the robot may go at a walking pace unnoticed."""


class Drift:
    """Of the robot's pose since the first scan, and since the last `mark`."""

    def __init__(self, start: TrackedScan) -> None:
        self._key, self._edge = start.local_from_base, OdometryEdge(start)
        self._covariances = np.zeros((2, 3, 3))
        """Those two, at the last keyframe."""
        self._firm = True
        """Whether the last scan was matched in every direction. That undoes the slack since the
        last keyframe, so `_edge` begins at the later of the two."""
        self._slack = 0.0
        """Metres, summed over the latest edges in a row that had any."""

    def extend(self, tracked: TrackedScan) -> None:
        self._firm = not (tracked.shaky or tracked.degenerate)
        if self._firm:
            self._edge = OdometryEdge(tracked)
        else:
            self._edge.extend(tracked)
        if tracked.key:
            blind, slack = self._blind(tracked)
            gained = blind + np.diag((_gain(tracked) * tracked.misfit**2 * _KEYFRAME_SIGMAS) ** 2)
            step = self._key.to(tracked.local_from_base)
            self._covariances = carried(self._covariances, step) + gained
            self._slack = self._slack + slack if slack else 0.0
            self._key, self._edge = tracked.local_from_base, OdometryEdge(tracked)

    def at(self, tracked: TrackedScan) -> Array:
        """Since the first scan, for the scan that it was last extended by."""
        covariance = carried(self._covariances[0], self._key.to(tracked.local_from_base))
        return covariance if self._firm else covariance + self._blind(tracked)[0]

    def tie(self, covariance: Array) -> None:
        """The map has shown that this is the last keyframe's."""
        self._covariances[0] = covariance

    def tie_mark(self, covariance: Array, mark: Planar) -> None:
        """The same for the marked keyframe, whose `local_from_base` is `mark`."""
        self.tie(carried(covariance, mark.to(self._key)) + self._covariances[1])

    def mark(self) -> tuple[Array, Array]:
        """Marks the last keyframe. Returns its covariance, and that of the way from the mark."""
        whole, latest = self._covariances.copy()
        self._covariances[1] = 0
        return whole, latest

    def _blind(self, tracked: TrackedScan) -> tuple[Array, float]:
        """What degenerate and shaky scans have added since the last keyframe, and their slack."""
        metres, radians = self._edge.blind_sigmas()
        covariance = np.diag([metres**2, metres**2, radians**2])
        slack = self._edge.uncertainty().slack * _gain(tracked)
        if length := math.hypot(*slack):
            shared = _SYSTEMATIC**2 * 2 * self._slack / length
            covariance[:2, :2] += (1 + shared) * np.outer(slack, slack)
        return covariance, length


def _gain(tracked: TrackedScan) -> float:
    return 1.0 if tracked.wheeled else _UNWHEELED


def carried(covariance: Array, step: Planar) -> Array:
    """That of the pose exactly `step` on: an error of the heading becomes one of position."""
    cos, sin = math.cos(step.yaw), math.sin(step.yaw)
    ahead, left = cos * step.x + sin * step.y, cos * step.y - sin * step.x
    jacobian = np.array([[cos, sin, -left], [-sin, cos, ahead], [0.0, 0.0, 1.0]])
    return jacobian @ covariance @ jacobian.T
