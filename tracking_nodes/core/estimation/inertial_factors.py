"""The IMU's factors between a chain of camera poses, linearised.

Their unknowns are, for each pose, a small motion in its own frame and the IMU's velocity; and then,
for all together, the IMU's calibration, gravity, and the metres in a unit of the poses.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.preintegration import (
    CALIBRATION,
    ImuSamples,
    Preintegrated,
    preintegrate,
    times_each,
)
from tracking_nodes.core.geometry import matrices

PER_POSE = 9
"""Unknowns of each pose: its position, rotation and velocity."""
GRAVITY_VECTOR, UNIT = slice(CALIBRATION, CALIBRATION + 3), CALIBRATION + 3
SHARED = CALIBRATION + 4
"""The number of unknowns that all factors share."""

_TURN_SHARE, _SHIFT_SHARE = 0.003, 0.002
"""1 sigma, of an interval's turn and shift: a gyro's scale error, and the camera's own drift."""
_ANGULAR_ACCELERATION, _JERK = 1.0, 3.0
"""rad/s² and m/s³, 1 sigma, of what happens unseen in a gap between samples."""


class ImuNoise(NamedTuple):
    """Densities, with vibration and all else that the model leaves out. The defaults are those of
    a good consumer IMU on a robot, and an IMU is never taken for better."""

    gyro: float = 4e-4
    """rad/s/√Hz"""
    accelerometer: float = 6e-3
    """m/s²/√Hz"""


class InertialState(NamedTuple):
    stamps: Array
    world_from_views: Array
    velocities: Array
    """Of the IMU, in m/s along the world's axes."""
    shared: Array


class InertialFactors(NamedTuple):
    """Whitened. Each has three rows each for the rotation, the velocity and the position."""

    residuals: Array
    jacobians: Array
    """(n, 9, 2 * PER_POSE + SHARED)"""

    @property
    def unknowns(self) -> Array:
        """For each factor, the indices of those that its Jacobian's columns stand for."""
        count = len(self.residuals)
        own = PER_POSE * np.arange(count)[:, None] + np.arange(2 * PER_POSE)
        return np.hstack([own, np.tile(PER_POSE * (count + 1) + np.arange(SHARED), (count, 1))])

    def after(self, change: Array) -> Array:
        """The residuals once the unknowns have changed so."""
        return self.residuals + times_each(self.jacobians, change[self.unknowns])

    def weighted(self, weights: Array) -> "InertialFactors":
        return InertialFactors(self.residuals * weights, self.jacobians * weights[..., None])

    def normal_equations(self) -> tuple[Array, Array]:
        """The information of all unknowns, and the pull on them."""
        size, pair = (len(self.residuals) + 1) * PER_POSE + SHARED, 2 * PER_POSE
        information, pull = np.zeros((size, size)), np.zeros(size)
        across = self.jacobians.transpose(0, 2, 1)
        blocks, pulls = across @ self.jacobians, -times_each(across, self.residuals)
        for index, block in enumerate(blocks):
            own = slice(index * PER_POSE, index * PER_POSE + pair)
            information[own, own] += block[:pair, :pair]
            information[own, -SHARED:] += block[:pair, pair:]
            pull[own] += pulls[index, :pair]
        information[-SHARED:] = information[:, -SHARED:].T
        information[-SHARED:, -SHARED:] = blocks[:, pair:, pair:].sum(axis=0)
        pull[-SHARED:] = pulls[:, pair:].sum(axis=0)
        return information, pull


def linearise(samples: ImuSamples, state: InertialState, noise: ImuNoise) -> InertialFactors:
    integrated = preintegrate(samples, state.stamps, state.shared[:CALIBRATION])
    gravity, unit, lever = state.shared[GRAVITY_VECTOR], state.shared[UNIT], samples.lever
    steps = matrices.inverse(state.world_from_views[:-1]) @ state.world_from_views[1:]
    turns, shifts, seconds = steps[:, :3, :3], steps[:, :3, 3], integrated.seconds[:, None]
    back = state.world_from_views[:-1, :3, :3].transpose(0, 2, 1)
    gained = times_each(back, np.diff(state.velocities, axis=0) - gravity * seconds)
    drifted = times_each(back, (state.velocities[:-1] + gravity * seconds / 2) * seconds)
    reached = unit * shifts + turns @ lever - drifted
    missed = Rotation.from_matrix(turns @ integrated.rotations.transpose(0, 2, 1)).as_rotvec()
    residuals = np.hstack(
        [missed, gained - integrated.velocities, reached - lever - integrated.positions]
    )

    jacobians = np.zeros((len(steps), 9, 2 * PER_POSE + SHARED))
    first, second, shared = np.split(jacobians, (PER_POSE, 2 * PER_POSE), axis=2)
    lasting = back * seconds[:, None]
    first[:, :3, 3:6], second[:, :3, 3:6] = -np.eye(3), turns
    first[:, 3:6, 3:6] = matrices.cross_matrices(gained)
    first[:, 3:6, 6:], second[:, 3:6, 6:] = -back, back
    first[:, 6:, :3], second[:, 6:, :3] = -unit * np.eye(3), unit * turns
    first[:, 6:, 3:6] = matrices.cross_matrices(reached)
    second[:, 6:, 3:6] = -turns @ matrices.cross_matrices(lever)
    first[:, 6:, 6:] = -lasting
    shared[..., :CALIBRATION] = -integrated.jacobians
    shared[:, 3:6, GRAVITY_VECTOR] = -lasting
    shared[:, 6:, GRAVITY_VECTOR] = -lasting * seconds[:, None] / 2
    shared[:, 6:, UNIT] = shifts

    covariances = noise_of(integrated, noise, unit * np.linalg.norm(shifts, axis=1))
    whiten = np.linalg.inv(np.linalg.cholesky(covariances))
    return InertialFactors(
        (whiten @ residuals.reshape(-1, 3, 3)).reshape(-1, 9),
        (whiten @ jacobians.reshape(len(steps), 3, -1)).reshape(jacobians.shape),
    )


def noise_of(integrated: Preintegrated, noise: ImuNoise, metres: Array | float = 0.0) -> Array:
    """(n, 3, 3): the covariance of rotation, velocity and position, the same along each axis."""
    seconds = integrated.seconds
    angles_squared = np.maximum(3 - np.trace(integrated.rotations, axis1=1, axis2=2), 0)
    turn = noise.gyro**2 * seconds + (_ANGULAR_ACCELERATION * integrated.unsampled) ** 2
    turn += _TURN_SHARE**2 * angles_squared
    # An error of rotation turns part of gravity into an acceleration.
    speed = noise.accelerometer**2 * seconds + (_JERK * integrated.unsampled) ** 2
    speed += turn * (integrated.velocities**2).sum(axis=1) / 3
    covariances = np.zeros((len(seconds), 3, 3))
    covariances[:, 0, 0], covariances[:, 1, 1] = turn, speed
    covariances[:, 1, 2] = covariances[:, 2, 1] = speed * seconds / 2
    covariances[:, 2, 2] = speed * seconds**2 / 3 + (_SHIFT_SHARE * metres) ** 2
    return covariances
