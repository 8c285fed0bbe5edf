"""The constant-velocity model, and a Kalman filter with it for a point in a plane."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from tracking_nodes.core.arrays import Array

if TYPE_CHECKING:
    from filterpy.kalman import KalmanFilter


def motion_model(seconds: float, agility: float, axes: int) -> tuple[Array, Array]:
    """The transition F and the process noise Q, for a state of positions and then velocities.

    `agility` is the sigma by which a velocity changes in one second. Do not change the arrays.
    """
    transition, noise = _unit_model(seconds, axes)
    return transition, noise * agility**2


@lru_cache(maxsize=16)
def _unit_model(seconds: float, axes: int) -> tuple[Array, Array]:
    noise = np.array([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]])
    return np.kron([[1, seconds], [0, 1]], np.eye(axes)), np.kron(noise, np.eye(axes))


def planar_filter(
    position: Sequence[float] | Array, variance: float, speed_sigma: float
) -> "KalmanFilter":
    """At rest. It measures the position."""
    # Imported late: it brings all of scipy.stats, which would slow the start of other nodes.
    from filterpy.kalman import KalmanFilter

    kalman = KalmanFilter(dim_x=4, dim_z=2)
    kalman.x, kalman.H = np.array([*position, 0.0, 0.0]), np.eye(2, 4)
    kalman.P = np.diag([variance] * 2 + [speed_sigma**2] * 2)
    return kalman


def corrected(
    state: Array, covariance: Array, measured: Array, noise: Array
) -> tuple[Array, Array]:
    """The Kalman update, in Joseph's form, by a measurement of the first entries of the state."""
    count = len(measured)
    gain = np.linalg.solve(covariance[:count, :count] + noise, covariance[:count]).T
    kept = np.eye(len(state)) - gain @ np.eye(count, len(state))
    state = state + gain @ (measured - state[:count])
    return state, kept @ covariance @ kept.T + gain @ noise @ gain.T


class ConstantVelocityFilter:
    """A Kalman filter. `agility` is by how much the velocity may wander in one second.

    Its errors are round, so both axes share one covariance of position and velocity.
    """

    def __init__(self, place: Array, error: float, speed: float, agility: float) -> None:
        self.agility = agility
        self._place, self._velocity = np.array(place, float), np.zeros(2)
        self.reset_covariance(error, speed)

    @property
    def place(self) -> Array:
        return self._place.copy()

    @property
    def velocity(self) -> Array:
        return self._velocity.copy()

    @property
    def error(self) -> float:
        """The standard deviation of `place` along each axis."""
        return math.sqrt(self._variance)

    def predict(self, seconds: float) -> None:
        cross, of_velocity, noise = self._cross, self._velocity_variance, self.agility**2 * seconds
        self._place += seconds * self._velocity
        self._variance += seconds * (2 * cross + seconds * (of_velocity + noise / 3))
        self._cross += seconds * (of_velocity + noise / 2)
        self._velocity_variance += noise

    def update(self, place: Array, error: float) -> None:
        innovation, spread = place - self._place, self._variance + error**2
        self._place += self._variance / spread * innovation
        self._velocity += self._cross / spread * innovation
        self._velocity_variance -= self._cross**2 / spread
        self._cross *= error**2 / spread
        self._variance *= error**2 / spread

    def reset_covariance(self, error: float, speed: float) -> None:
        self._variance, self._cross, self._velocity_variance = error**2, 0.0, speed**2

    def shift(self, step: Array) -> None:
        """Puts it elsewhere without taking that for motion."""
        self._place += step

    def brake(self, share: float) -> None:
        """Keeps that share of the velocity, since what goes unseen does not fly on for ever."""
        self._velocity *= share
