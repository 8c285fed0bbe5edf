"""Fits an IMU's samples and a camera's poses to each other, as a fixed-lag smoother."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.inertial_factors import (
    GRAVITY_VECTOR,
    PER_POSE,
    SHARED,
    UNIT,
    ImuNoise,
    InertialFactors,
    InertialState,
    linearise,
)
from tracking_nodes.core.estimation.preintegration import ImuSamples, times_each, white_noise
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stream.accelerometer import GRAVITY

_GRAVITY_SIGMA = 0.02
"""m/s², of gravity's strength from place to place."""
_OUTLIER = 5.0
"""Sigmas from which a factor loses weight, as after a knock that saturates the IMU."""
_SETTLED = 3.0
"""A step that lowers the chi-square by less than this is the last."""
_MAX_STEPS = 6
_UNITS = 0.01, 300.0
"""The least and the most metres in a unit: scenes from 2 cm to 600 m deep, for one camera."""
_NOISE_INERTIA = 6.0
"""Degrees of freedom with which the last estimate of a noise density counts in the next."""


class Gaussian(NamedTuple):
    mean: Array
    covariance: Array


class InertialFit(NamedTuple):
    state: InertialState
    covariance: Array
    """Of the last pose's unknowns, and then the shared ones."""
    noise: ImuNoise
    """As the residuals show it."""


def fit_inertial(
    samples: ImuSamples, start: InertialState, seen: Array, prior: Gaussian, noise: ImuNoise
) -> InertialFit:
    """The poses of `start` are the camera's, and `seen` has the information of each.

    `prior` is of the first velocity and the shared unknowns.
    """
    least = np.maximum(white_noise(samples), ImuNoise())
    noise = ImuNoise(*np.maximum(noise, least).tolist())
    state, size = start, len(start.stamps) * PER_POSE + SHARED
    moved = np.zeros((len(start.stamps), 6))
    poses = PER_POSE * np.arange(len(moved))[:, None] + np.arange(6)
    believed, firmness = np.r_[6:9, size - SHARED : size], np.linalg.inv(prior.covariance)
    for step in range(_MAX_STEPS):
        factors = linearise(samples, state, noise)
        if step:
            factors = factors.weighted(robust(factors.residuals))
        information, pull = factors.normal_equations()
        information[poses[:, :, None], poses[:, None]] += seen
        pull[poses] -= times_each(seen, moved)
        information[np.ix_(believed, believed)] += firmness
        pull[believed] += firmness @ (prior.mean - np.r_[state.velocities[0], state.shared])
        _hold_gravity(state.shared, information[-SHARED:, -SHARED:], pull[-SHARED:])
        cholesky = scipy.linalg.cho_factor(information, check_finite=False)
        change = scipy.linalg.cho_solve(cholesky, pull, check_finite=False)
        moved += change[poses]
        state = _moved(start, moved, state, change)
        if step and change @ pull < _SETTLED:
            break
    covariance = np.triu(scipy.linalg.lapack.dpotri(cholesky[0])[0])
    covariance += np.triu(covariance, 1).T
    last = slice(size - SHARED - PER_POSE, size)
    shown = ImuNoise(*np.maximum(noise * _excess(factors, change, covariance), least).tolist())
    return InertialFit(state, covariance[last, last].copy(), shown)


def robust(residuals: Array) -> Array:
    """Cauchy weights, for the gyro's rows and for the accelerometer's."""
    squares = np.add.reduceat(residuals**2, (0, 3), axis=1)
    return np.repeat((1 + squares / _OUTLIER**2) ** -0.5, (3, 6), axis=1)


def _hold_gravity(shared: Array, information: Array, pull: Array) -> None:
    strength, down = np.linalg.norm(shared[GRAVITY_VECTOR]), np.zeros(SHARED)
    down[GRAVITY_VECTOR] = shared[GRAVITY_VECTOR] / strength
    information += np.outer(down, down) / _GRAVITY_SIGMA**2
    pull += down * (GRAVITY - strength) / _GRAVITY_SIGMA**2


def _moved(start: InertialState, moved: Array, last: InertialState, change: Array) -> InertialState:
    motions = matrices.rigid(Rotation.from_rotvec(moved[:, 3:]).as_matrix(), moved[:, :3])
    shared = last.shared + change[-SHARED:]
    shared[UNIT] = np.clip(shared[UNIT], *_UNITS)
    velocities = last.velocities + change[:-SHARED].reshape(-1, PER_POSE)[:, 6:]
    return InertialState(start.stamps, start.world_from_views @ motions, velocities, shared)


def _excess(factors: InertialFactors, change: Array, covariance: Array) -> Array:
    """Variance components: each sensor's residuals, as a multiple of its stated noise."""
    own, jacobians, squares = factors.unknowns, factors.jacobians, factors.after(change) ** 2
    freedom = 1 - (jacobians @ covariance[own[:, :, None], own[:, None]] * jacobians).sum(axis=2)
    squares, freedom = np.add.reduceat([squares.sum(axis=0), freedom.sum(axis=0)], (0, 3), axis=1)
    return np.sqrt((squares + _NOISE_INERTIA) / (np.maximum(freedom, 0) + _NOISE_INERTIA))
