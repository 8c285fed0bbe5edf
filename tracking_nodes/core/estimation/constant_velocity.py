"""The constant-velocity model, and a Kalman filter with it for a point in a plane."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from filterpy.kalman import KalmanFilter

from tracking_nodes.core.arrays import Array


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
) -> KalmanFilter:
    """At rest. It measures the position."""
    kalman = KalmanFilter(dim_x=4, dim_z=2)
    kalman.x, kalman.H = np.array([*position, 0.0, 0.0]), np.eye(2, 4)
    kalman.P = np.diag([variance] * 2 + [speed_sigma**2] * 2)
    return kalman


class ConstantVelocityFilter:
    """A Kalman filter. `agility` is by how much the velocity may wander in one second."""

    def __init__(self, place: Array, error: float, speed: float, agility: float) -> None:
        self.agility = agility
        self._filter = planar_filter(place, error**2, speed)

    @property
    def place(self) -> Array:
        return self._filter.x[:2].copy()

    @property
    def velocity(self) -> Array:
        return self._filter.x[2:].copy()

    @property
    def error(self) -> float:
        """The standard deviation of `place` along each axis."""
        return math.sqrt(self._filter.P[0, 0])

    def predict(self, seconds: float) -> None:
        transition, noise = motion_model(seconds, self.agility, 2)
        self._filter.predict(F=transition, Q=noise)

    def update(self, place: Array, error: float) -> None:
        self._filter.update(place, R=error**2)

    def reset_covariance(self, error: float, speed: float) -> None:
        self._filter.P = np.diag([error**2] * 2 + [speed**2] * 2)

    def shift(self, step: Array) -> None:
        """Puts it elsewhere without taking that for motion."""
        self._filter.x[:2] += step

    def brake(self, share: float) -> None:
        """Keeps that share of the velocity, since what goes unseen does not fly on for ever."""
        self._filter.x[2:] *= share
