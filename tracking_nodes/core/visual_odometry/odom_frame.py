"""Adds the camera's steps up to the body's pose in `odom`, with its twist and covariances."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.covariance import positive_definite
from tracking_nodes.core.estimation.inertial_prediction import InertialPrediction
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.core.visual_odometry.error_model import BIASES
from tracking_nodes.core.visual_odometry.front_end import BLINK, CameraStep
from tracking_nodes.core.visual_odometry.levelling import Levelling, Vertical

_BLIND_SPEED = 0.5
"""The uncertainty, in m/s and rad/s, about the motion while tracking was lost."""
_UNKNOWN_VARIANCE = 1e3
"""Of a twist that was not measured: large, so that a consumer's filter ignores it."""
_LEVELLED = 0.1
"""Radians. Of a larger correction only this much counts as uncertain: the rest was certain."""
_STAMP_OFFSET = 0.005
"""Seconds, 1 sigma, from a picture's stamp to the middle of its exposure on the robot's clock."""
_REJOIN = 0.15
"""Seconds: the time constant with which the error of dead reckoning leaves the pose."""


class _Bridged(NamedTuple):
    """The last pose that was sent by dead reckoning."""

    odometry: Odometry
    drift: Array


class CameraOdomFrame:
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
        self._first_velocity: Array | None = None
        """In `odom`. An offset of the stamps has moved its origin by that much a second."""
        self.levelling = Levelling()
        self._levelled = np.zeros(6)
        """The motion about the origin that levelling has added. It counts as one sigma."""
        self._covariance = np.zeros((6, 6))
        """Of the last tracked pose, in the terms of `_drift`."""
        self._bridged: _Bridged | None = None
        self._held_back = np.zeros(6)
        """From the pose to the one that is sent, which after a bridge takes a moment to rejoin."""

    def carry_on(self, last: Edge) -> None:
        """Starts where an earlier process stopped. The time since counts as lost."""
        self.odom_from_base = last.parent_from_child.matrix
        self.started, self._stamp = True, last.stamp
        self.levelling.settled = True

    def hold(self, stamp: int, base_from_view: Array) -> None:
        """Carries the pose over a stretch of unknown motion."""
        if bridged := self._bridged:
            self.odom_from_base, self._stamp = bridged.odometry.pose.matrix, bridged.odometry.stamp
            self._drift, self._bridged, self._held_back = (
                self._drift + bridged.drift,
                None,
                np.zeros(6),
            )
        if self.started:
            if stamp - self._stamp > BLINK:
                self.levelling.begin()
            uncertainty = min(_BLIND_SPEED * (stamp - self._stamp) / SECOND, 3.0)
            odom_from_base = matrices.adjoint(self.odom_from_base)
            self._drift = self._drift + uncertainty**2 * odom_from_base @ odom_from_base.T
        self.resumed, self._stamp, self._base_from_view = stamp, stamp, base_from_view

    def onward(self, prediction: InertialPrediction) -> Odometry:
        """The pose by the IMU's motion since the last tracked frame."""
        return self._reckon(prediction).odometry

    def bridge(self, prediction: InertialPrediction) -> Odometry:
        """The same for a frame that was not tracked. `hold` and `advance` go on from there."""
        self._bridged = self._reckon(prediction)
        return self._bridged.odometry

    def advance(
        self,
        move: CameraStep,
        base_from_view: Array,
        unit: float,
        uncertainty: float,
        vertical: Vertical | None = None,
        prediction: InertialPrediction | None = None,
    ) -> Odometry:
        """`uncertainty` is that of the scale, as a share. Its error is the same in every step.

        `prediction` is the IMU's account of this step, if it ends a bridge.
        """
        stamp = move.track.frame.stamp
        seconds = (stamp - self._stamp) / SECOND
        base_from_map = matrices.adjoint(base_from_view) * (unit, unit, unit, 1, 1, 1)
        errors, started = move.errors, self.started
        reckoned = self.onward(prediction).pose.matrix if prediction and self._bridged else None
        twist, twist_covariance = np.zeros(6), _UNKNOWN_VARIANCE * np.eye(6)
        if move.step is not None and move.eased is not None:
            steps = matrices.scaled(np.array([move.step, move.eased]), unit)
            step, eased = self._base_from_view @ steps @ matrices.inverse(base_from_view)
            if started:
                self._stretch[:3] += uncertainty * self.odom_from_base[:3, :3] @ eased[:3, 3]
                self.odom_from_base = Pose.from_matrix(self.odom_from_base @ eased).matrix
            if seconds > 0:
                twist = matrices.twist_of(step, seconds)
                twist_covariance = base_from_map @ errors.step @ base_from_map.T / seconds**2
                twist_covariance[:3, :3] += uncertainty**2 * np.outer(twist[:3], twist[:3])
        self._level(stamp, base_from_view, vertical)
        self._rejoin(seconds, reckoned)
        if prediction:
            twist, twist_covariance = self._twist(prediction)
        if self._first_velocity is None and move.step is not None:
            self._first_velocity = self.odom_from_base[:3, :3] @ twist[:3]
        self.started, self._stamp, self._base_from_view = True, stamp, base_from_view

        odom_from_map = matrices.adjoint(self.odom_from_base) @ base_from_map
        covariance = self._drift + odom_from_map @ errors.in_map @ odom_from_map.T
        if move.keyframe:
            self._drift = covariance
        if started:
            self._biased += odom_from_map @ errors.biased
        passing = odom_from_map @ errors.passing @ odom_from_map.T
        self._covariance = covariance + passing + self._biased @ self._biased.T
        self._covariance += np.outer(self._levelled, self._levelled)
        return self._odometry(stamp, self.odom_from_base, self._covariance, twist, twist_covariance)

    def _level(self, stamp: int, base_from_view: Array, vertical: Vertical | None) -> None:
        pose = self.odom_from_base
        if (motion := self.levelling.correction(stamp, pose, base_from_view, vertical)) is not None:
            self.odom_from_base = motion @ pose
            if self.started:
                added = matrices.to_vector(motion)
                self._levelled += added * _LEVELLED / max(math.hypot(*added[3:]), _LEVELLED)

    def _rejoin(self, seconds: float, reckoned: Array | None) -> None:
        if bridged := self._bridged:
            seconds = (self._stamp - bridged.odometry.stamp) / SECOND + seconds
            if reckoned is not None:
                self._held_back = matrices.to_vector(
                    matrices.inverse(self.odom_from_base) @ reckoned
                )
            self._bridged = None
        self._held_back *= math.exp(-seconds / _REJOIN)

    def _reckon(self, prediction: InertialPrediction) -> _Bridged:
        odom_from_view = self.odom_from_base @ self._base_from_view @ prediction.last_view_from_view
        pose = odom_from_view @ matrices.inverse(self._base_from_view)
        to_odom = matrices.adjoint(odom_from_view)
        drift = to_odom @ prediction.covariance @ to_odom.T
        odometry = self._odometry(
            prediction.stamp, pose, self._covariance + drift, *self._twist(prediction)
        )
        return _Bridged(odometry, drift)

    def _twist(self, prediction: InertialPrediction) -> tuple[Array, Array]:
        to_base = matrices.adjoint(self._base_from_view)
        return to_base @ prediction.twist, to_base @ prediction.twist_covariance @ to_base.T

    def _odometry(
        self, stamp: int, pose: Array, covariance: Array, twist: Array, twist_covariance: Array
    ) -> Odometry:
        if np.abs(self._held_back).max() > 1e-6:
            held_back = matrices.adjoint(pose) @ self._held_back
            pose = pose @ matrices.from_vector(self._held_back)
            covariance = covariance + np.outer(held_back, held_back)
        here = matrices.adjoint(matrices.rigid(np.eye(3), -pose[:3, 3]))
        covariance = here @ covariance @ here.T + np.outer(self._stretch, self._stretch)
        if self._first_velocity is not None:
            late = _STAMP_OFFSET * (pose[:3, :3] @ twist[:3] - self._first_velocity)
            covariance[:3, :3] += late[:, None] * late
        return Odometry(
            stamp,
            *self.frames,
            Pose.from_matrix(pose),
            positive_definite(covariance),
            twist,
            positive_definite(twist_covariance),
        )
