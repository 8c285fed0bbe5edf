"""The camera's poses of the last seconds, and the IMU's state that fits them."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.inertial_factors import (
    GRAVITY_VECTOR,
    ImuNoise,
    InertialState,
)
from tracking_nodes.core.estimation.inertial_fit import Gaussian, InertialFit, fit_inertial
from tracking_nodes.core.estimation.preintegration import CALIBRATION
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import GRAVITY
from tracking_nodes.core.visual_odometry.imu_buffer import HISTORY, CameraImuBuffer

USUAL_SIGMAS = np.repeat((0.04, 0.12, 0.015, 0.03, 0.01), (3, 3, 3, 1, 1))
"""Of the calibration of a consumer IMU, with a mount from a drawing and a driver's stamps."""
UNCALIBRATED = Gaussian(np.zeros(CALIBRATION), np.diag(USUAL_SIGMAS**2))
_WANDER = np.diag(np.repeat((3e-4, 0.01, 1e-3, 1e-3, 1e-4), (3, 3, 3, 1, 1)) ** 2)
"""What the calibration may change by in the time that a window spans."""
_ANY_VELOCITY = Gaussian(np.zeros(3), 100.0**2 * np.eye(3))
_ANY_GRAVITY = GRAVITY**2 * np.eye(3)
_MOST_POSES = 24
_SPACING = 0.09 * SECOND, 0.45 * SECOND
"""The least time between poses, and the most that thinning leaves. The window spans about 8 s."""


@dataclass
class _Node:
    stamp: int
    world_from_view: Array
    covariance: Array
    calibration: Gaussian
    """As known before it. The oldest is the window's prior, so no sample counts twice."""
    velocity: Array


class InertialWindow:
    """Its world is the first view. Its poses add up the camera's steps, so none is ever moved."""

    def __init__(self, imu: CameraImuBuffer, noise: ImuNoise, velocity: Gaussian | None) -> None:
        """`velocity` is what dead reckoning knows of the first pose's."""
        self.fit: InertialFit | None = None
        self.noise = noise
        self._imu = imu
        self._first_velocity = velocity or _ANY_VELOCITY
        self._nodes: list[_Node] = []

    @property
    def world_from_view(self) -> Array:
        return self._nodes[-1].world_from_view

    @property
    def stamps(self) -> list[int]:
        return [node.stamp for node in self._nodes]

    @property
    def camera_sigma(self) -> float:
        """Radians: how well the camera has fixed its orientation of late, about the worst axis."""
        recent = np.array([node.covariance.diagonal()[3:] for node in self._nodes[-5:]])
        return float(np.sqrt(np.median(recent.max(axis=1))))

    def add(self, stamp: int, step: Array, covariance: Array, calibration: Gaussian) -> None:
        """The newest pose is always in the window, and stays if it is far enough from the last."""
        nodes = self._nodes
        if not nodes:
            nodes.append(_Node(stamp, np.eye(4), covariance, calibration, np.zeros(3)))
            return
        last = nodes[-1]
        if stamp <= last.stamp or (len(nodes) > 1 and last.stamp - nodes[-2].stamp < _SPACING[0]):
            nodes.pop()
        pose = last.world_from_view @ step
        nodes.append(_Node(stamp, pose, covariance, calibration, last.velocity))
        if len(nodes) > _MOST_POSES:
            stamps = np.array(self.stamps)
            merged = stamps[2:] - stamps[:-2]
            self._drop(int(merged.argmin()) + 1 if merged.min() <= _SPACING[1] else 0)
        while stamp - nodes[0].stamp > HISTORY - SECOND:
            self._drop(0)

    def solve(self, unit: float, sigma: float) -> InertialFit:
        """`unit` is the metres in one of the camera's units, as far as they are known."""
        nodes, calibration = self._nodes, self._nodes[0].calibration
        up = nodes[-1].world_from_view[:3, :3] @ self._imu.up(nodes[-1].stamp)
        shared = np.r_[calibration.mean, -GRAVITY * up, unit]
        if self.fit:
            shared[GRAVITY_VECTOR] = self.fit.state.shared[GRAVITY_VECTOR]
        velocity = self._first_velocity
        prior = Gaussian(
            np.r_[velocity.mean, shared],
            scipy.linalg.block_diag(
                velocity.covariance, calibration.covariance + _WANDER, _ANY_GRAVITY, sigma**2
            ),
        )
        start = InertialState(
            np.array(self.stamps),
            np.array([node.world_from_view for node in nodes]),
            np.array([node.velocity for node in nodes]),
            self.fit.state.shared if self.fit else shared,
        )
        seen = np.linalg.inv([node.covariance for node in nodes])
        self.fit = fit_inertial(self._imu.since(nodes[0].stamp), start, seen, prior, self.noise)
        self.noise = self.fit.noise
        for node, found in zip(nodes, self.fit.state.velocities, strict=True):
            node.velocity = found
        return self.fit

    def _drop(self, index: int) -> None:
        del self._nodes[index]
        if not index:
            self._first_velocity = _ANY_VELOCITY
