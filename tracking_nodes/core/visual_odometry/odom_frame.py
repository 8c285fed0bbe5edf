"""Adds the camera's steps up to the body's pose in `odom`, with its twist and covariances."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.core.visual_odometry.error_model import BIASES
from tracking_nodes.core.visual_odometry.front_end import CameraStep

_BLIND_SPEED = 0.5
"""The uncertainty, in m/s and rad/s, about the motion while tracking was lost."""
_UNKNOWN_VARIANCE = 1e3
"""Of a twist that was not measured: large, so that a consumer's filter ignores it."""
_FLOOR = 1e-10 * np.eye(6)
"""Added to each published covariance, to keep it positive definite."""


class OdomFrame:
    """Only steps are added, so neither an adjustment nor a recovery makes the pose jump."""

    def __init__(self, frame: str, child: str) -> None:
        self.frames = frame, child
        self.odom_from_base = np.eye(4)
        """Until it has started, set this to where the first pose should be."""
        self.started = False
        self.resumed = 0
        """The stamp since which no step has been missed."""
        self._stamp = 0
        self._base_from_view = np.eye(4)
        self._drift = np.zeros((6, 6))
        """Of a small motion of everything about the origin of `odom`."""
        self._biased = np.zeros((6, BIASES))
        """One sigma of that motion for each constant bias. Going back the same way undoes it."""
        self._stretch = np.zeros(6)
        """One sigma of what an error of scale has added to the pose."""

    def carry_on(self, last: Edge) -> None:
        """Starts where an earlier process stopped. The time since counts as lost."""
        self.odom_from_base = last.parent_from_child.matrix
        self.started, self._stamp = True, last.stamp

    def hold(self, stamp: int, base_from_view: Array) -> None:
        """Carries the pose over a stretch of unknown motion."""
        if self.started:
            uncertainty = min(_BLIND_SPEED * (stamp - self._stamp) / SECOND, 3.0)
            odom_from_base = matrices.adjoint(self.odom_from_base)
            self._drift = self._drift + uncertainty**2 * odom_from_base @ odom_from_base.T
        self.resumed, self._stamp, self._base_from_view = stamp, stamp, base_from_view

    def advance(
        self, move: CameraStep, base_from_view: Array, unit: float, uncertainty: float
    ) -> Odometry:
        """`uncertainty` is that of the scale, as a share. Its error is the same in every step."""
        stamp = move.track.frame.stamp
        seconds = (stamp - self._stamp) / SECOND
        base_from_map = matrices.adjoint(base_from_view) * (unit, unit, unit, 1, 1, 1)
        errors, started = move.errors, self.started
        twist, twist_covariance = np.zeros(6), _UNKNOWN_VARIANCE * np.eye(6)
        if move.step is not None and move.eased is not None:
            steps = matrices.scaled(np.array([move.step, move.eased]), unit)
            step, eased = self._base_from_view @ steps @ matrices.inverse(base_from_view)
            if started:
                self._stretch[:3] += uncertainty * self.odom_from_base[:3, :3] @ eased[:3, 3]
                self.odom_from_base = Pose.from_matrix(self.odom_from_base @ eased).matrix
            if seconds > 0:
                twist = matrices.to_vector(step)
                # A step along an arc points half its turn away from where the body was heading.
                twist[:3] = matrices.from_vector(twist / 2)[:3, :3].T @ twist[:3]
                twist /= seconds
                twist_covariance = base_from_map @ errors.step @ base_from_map.T / seconds**2
                twist_covariance[:3, :3] += uncertainty**2 * np.outer(twist[:3], twist[:3])
        self.started, self._stamp, self._base_from_view = True, stamp, base_from_view

        odom_from_map = matrices.adjoint(self.odom_from_base) @ base_from_map
        covariance = self._drift + odom_from_map @ errors.in_map @ odom_from_map.T
        if move.keyframe:
            self._drift = covariance
        if started:
            self._biased += odom_from_map @ errors.biased
        passing = odom_from_map @ errors.passing @ odom_from_map.T
        covariance = covariance + passing + self._biased @ self._biased.T
        here = matrices.adjoint(matrices.rigid(np.eye(3), -self.odom_from_base[:3, 3]))
        return Odometry(
            stamp,
            *self.frames,
            Pose.from_matrix(self.odom_from_base),
            _definite(here @ covariance @ here.T + np.outer(self._stretch, self._stretch)),
            twist,
            _definite(twist_covariance),
        )


def _definite(covariance: Array) -> Array:
    return (covariance + covariance.T) / 2 + _FLOOR
