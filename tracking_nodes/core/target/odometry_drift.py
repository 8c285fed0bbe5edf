"""How far the odometry frame has drifted, which TF does not state."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.covariance import symmetric
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry, PoseEstimate

_SAME = 1e-6
"""Metres and radians within which a message's pose is TF's, so that both have one source."""
_STALE = SECOND
"""An older message no longer speaks for TF."""
_VEER, _SKEW = 1.0, 0.5
"""In units of `odometry_drift`, 1 sigma: radians of yaw for a metre ahead, as from unequal wheels,
and the share of a step that shows along any axis, as from a sensor's mount."""
_SLIP, _WOBBLE = 0.5, 0.1
"""In the same units, what grows with the root of the metres and radians travelled: the error of
x, y and yaw, and that of z, roll and pitch."""


class OdometryDrift:
    """From odometry's own covariance if it states one, and otherwise from the path in TF."""

    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self._body: Body | None = None
        self._odom_from_body = np.eye(4)
        self._walk, self._biased = np.zeros((6, 6)), np.zeros((6, 12))
        """For a drift of 1, of a small motion of everything about odometry's origin: the
        covariance of the random errors, and one sigma of each constant one."""
        self._stated: Odometry | None = None

    def follow(self, body: Body, stamp: int, messages: Sequence[Odometry]) -> None:
        """Call it in every step, with the odometry messages since the last."""
        if not body.moving:
            return
        with suppress(TransformError):
            pose = self._tree.lookup(body.owner, body.root, stamp).matrix
            if body == self._body:
                self._add_step(matrices.inverse(self._odom_from_body) @ pose, pose)
            self._body, self._odom_from_body = body, pose
        if messages and messages[-1].frame == body.owner:
            self._compare(messages[-1])
        if self._stated and abs(stamp - self._stated.stamp) > _STALE:
            self._stated = None

    def covariance(self, estimate: PoseEstimate, drift: float) -> Array:
        """What drift adds to an estimate's covariance. Only odometry's own frame has any."""
        if not drift or not self._body or estimate.frame != self._body.owner:
            return np.zeros((6, 6))
        if stated := self._stated:
            covariance, pivot = stated.pose_covariance, stated.pose
        else:
            covariance, pivot = drift**2 * (self._walk + self._biased @ self._biased.T), Pose()
        lever = np.subtract(pivot.translation, estimate.pose.translation)
        swing = matrices.adjoint(matrices.rigid(np.eye(3), lever))
        covariance = swing @ covariance @ swing.T
        # A wrong heading moves the target along an arc, which falls short of its tangent.
        covariance[:2, :2] += 0.75 * covariance[5, 5] * covariance[:2, :2].trace() * np.eye(2)
        return symmetric(covariance)

    def _compare(self, odometry: Odometry) -> None:
        """A message counts only if TF carries its pose. One that is ahead of TF decides nothing."""
        with suppress(TransformError):
            pose = self._tree.lookup(odometry.frame, odometry.child, odometry.stamp)
            stated = odometry.pose_covariance
            usable = np.isfinite(stated).all() and (stated.diagonal() > 0).all()
            same = max(pose.distance(odometry.pose)) < _SAME
            self._stated = odometry if same and usable else None

    def _add_step(self, step: Array, odom_from_body: Array) -> None:
        motion, to_odom = matrices.to_vector(step), matrices.adjoint(odom_from_body)
        biased = np.zeros((6, 12))
        biased[:3, 0], biased[3:, 1], biased[5, 2] = motion[:3], motion[3:], _VEER * motion[0]
        biased[:3, 3:] = _SKEW * np.kron(np.eye(3), motion[:3])
        self._biased += to_odom @ biased
        travelled = np.linalg.norm(motion.reshape(2, 3), axis=1).sum()
        sigmas = to_odom * (_SLIP, _SLIP, _WOBBLE, _WOBBLE, _WOBBLE, _SLIP)
        self._walk += travelled * sigmas @ sigmas.T
