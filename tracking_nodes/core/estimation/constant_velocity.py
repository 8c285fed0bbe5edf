"""A point in a plane that keeps its velocity unless told otherwise."""

import math

import numpy as np
from filterpy.kalman import KalmanFilter

from tracking_nodes.core.arrays import Array


class ConstantVelocityFilter:
    """A Kalman filter. `agility` is by how much the velocity may wander in one second."""

    def __init__(self, place: Array, error: float, speed: float, agility: float) -> None:
        self.agility = agility
        self._filter = KalmanFilter(dim_x=4, dim_z=2)
        self._filter.x = np.array([*place, 0.0, 0.0])
        self._filter.H = np.eye(2, 4)
        self.uncertainty(error, speed)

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
        a, b, c = seconds**3 / 3, seconds**2 / 2, seconds
        noise = np.array([[a, 0, b, 0], [0, a, 0, b], [b, 0, c, 0], [0, b, 0, c]])
        self._filter.predict(F=np.eye(4) + seconds * np.eye(4, k=2), Q=self.agility**2 * noise)

    def update(self, place: Array, error: float) -> None:
        self._filter.update(place, R=error**2)

    def uncertainty(self, error: float, speed: float) -> None:
        """Makes it as unsure as at the start."""
        self._filter.P = np.diag([error**2] * 2 + [speed**2] * 2)

    def shift(self, step: Array) -> None:
        """Puts it elsewhere without taking that for motion."""
        self._filter.x[:2] += step

    def brake(self, share: float) -> None:
        """Keeps that share of the velocity, since what goes unseen does not fly on for ever."""
        self._filter.x[2:] *= share
