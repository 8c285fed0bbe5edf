"""A constant-velocity Kalman filter in the plane, compiled since a sweep steps hundreds of them.

filterpy's takes 30 microseconds a step, which would be a fifth of fusion's time.
"""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel


class TrackFilter:
    """`x` is x, y, vx and vy, and `P` its covariance. It starts at rest."""

    def __init__(self, place: Sequence[float], variance: float, speed_sigma: float) -> None:
        self.x = np.array([*place, 0.0, 0.0])
        self.P = np.zeros((4, 4))
        self.P.flat[::5] = variance, variance, speed_sigma**2, speed_sigma**2

    def predict(self, seconds: float, agility: float) -> None:
        """`agility` is the sigma by which a velocity changes in one second."""
        _predict(self.x, self.P, seconds, agility)

    def update(self, place: Sequence[float], spread: Array) -> None:
        """With a measured place and its covariance."""
        _update(self.x, self.P, place[0], place[1], spread)


@kernel
def _predict(x: Array, p: Array, seconds: float, agility: float) -> None:
    for axis in range(2):
        x[axis] += seconds * x[axis + 2]
        for k in range(4):
            p[axis, k] += seconds * p[axis + 2, k]
    for axis in range(2):
        for k in range(4):
            p[k, axis] += seconds * p[k, axis + 2]
    noise = agility**2 * seconds
    for axis in range(2):
        p[axis, axis] += noise * seconds**2 / 3
        p[axis, axis + 2] += noise * seconds / 2
        p[axis + 2, axis] += noise * seconds / 2
        p[axis + 2, axis + 2] += noise


@kernel
def _update(x: Array, p: Array, at_x: float, at_y: float, spread: Array) -> None:
    xx, xy, yy = p[0, 0] + spread[0, 0], p[0, 1] + spread[0, 1], p[1, 1] + spread[1, 1]
    dx, dy, scale, rows = at_x - x[0], at_y - x[1], 1 / (xx * yy - xy * xy), p[:2].copy()
    for i in range(4):
        by_x = (rows[0, i] * yy - rows[1, i] * xy) * scale
        by_y = (rows[1, i] * xx - rows[0, i] * xy) * scale
        x[i] += by_x * dx + by_y * dy
        for k in range(i, 4):
            p[i, k] = p[k, i] = p[i, k] - by_x * rows[0, k] - by_y * rows[1, k]
