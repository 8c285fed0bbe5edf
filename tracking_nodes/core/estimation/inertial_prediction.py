"""Dead reckoning with an IMU alone, onward from the last pose of a fit."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.inertial_factors import (
    GRAVITY_VECTOR,
    PER_POSE,
    SHARED,
    noise_of,
)
from tracking_nodes.core.estimation.inertial_fit import InertialFit
from tracking_nodes.core.estimation.preintegration import (
    CALIBRATION,
    GYRO_BIAS,
    ImuSamples,
    preintegrate,
)
from tracking_nodes.core.geometry import matrices

_OF_STEP = np.ix_(*[np.r_[6:9, 0:3]] * 2)
"""The position's rows and columns, and then the rotation's."""


class InertialPrediction(NamedTuple):
    """In metres. Covariances are of (translation, rotation) along the axes of the new view."""

    stamp: int
    last_view_from_view: Array
    covariance: Array
    twist: Array
    """Of the view, along its own axes."""
    twist_covariance: Array


def predict(samples: ImuSamples, fit: InertialFit, stamp: int) -> InertialPrediction:
    state, lever = fit.state, samples.lever
    integrated = preintegrate(
        samples, np.array([state.stamps[-1], stamp]), state.shared[:CALIBRATION]
    )
    seconds, turn = integrated.seconds[0], integrated.rotations[0]
    back = state.world_from_views[-1, :3, :3].T
    velocity, gravity = back @ state.velocities[-1], back @ state.shared[GRAVITY_VECTOR]
    drifted, fallen = (velocity + gravity * seconds / 2) * seconds, velocity + gravity * seconds
    step = matrices.rigid(turn, drifted + integrated.positions[0] + lever - turn @ lever)
    rate = integrated.last_rates[0]
    speed = turn.T @ (fallen + integrated.velocities[0]) - matrices.cross_matrices(rate) @ lever

    # Rows: the rotation, the velocity and the position, as in `Preintegrated`.
    jacobian = np.zeros((9, PER_POSE + SHARED))
    shared = jacobian[:, PER_POSE:]
    jacobian[3:, 3:6] = matrices.cross_matrices(np.array([fallen, drifted])).reshape(6, 3)
    jacobian[3:, 6:9] = np.vstack([back, back * seconds])
    shared[3:, GRAVITY_VECTOR] = np.vstack([back * seconds, back * seconds**2 / 2])
    shared[:, :CALIBRATION] = integrated.jacobians[0]
    jacobian = (turn.T @ jacobian.reshape(3, 3, -1)).reshape(9, -1)
    errors = jacobian @ fit.covariance @ jacobian.T
    errors += (noise_of(integrated, fit.noise)[0, :, None, :, None] * np.eye(3)[:, None]).reshape(
        9, 9
    )
    twist_covariance = np.zeros((6, 6))
    twist_covariance[:3, :3] = errors[3:6, 3:6]
    twist_covariance[3:, 3:] = fit.covariance[PER_POSE:, PER_POSE:][GYRO_BIAS, GYRO_BIAS]
    twist_covariance[3:, 3:] += fit.noise.gyro**2 / samples.period * np.eye(3)
    return InertialPrediction(
        stamp, step, errors[_OF_STEP], np.append(speed, rate), twist_covariance
    )
