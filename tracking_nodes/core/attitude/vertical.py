"""How steady the vertical is in the sensor's frame, which decides what gravity can show."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array

_MEMORY = 20.0
"""Seconds over which the direction of up is averaged."""
_CERTAIN = 6.0
"""Sigmas of the tilt. A smaller spread may be the estimate's own error, as in a car."""
_WIDE = 0.3
"""Radians RMS of tilting, from which gravity shows the bias about every axis."""
_SIGNAL = 0.005
"""rad/s that accelerations mimic. Less tilting will do if, times the bias, it exceeds this."""
_TUMBLING = 0.6
"""Radians RMS of tilting, by which errors that are fixed in the sensor mostly average out."""
_LEAST_STEADINESS = 0.01
"""The share of their variance that is left even then."""


class Vertical:
    def __init__(self) -> None:
        self.restart(np.array([0.0, 0, 1]))

    def restart(self, up: Array) -> None:
        self.axis = self._mean = up
        """The mean of up in the sensor's frame, as a unit vector."""
        self.steadiness = 1.0
        """The share of a variance that is fixed in the sensor and stays in the tilt."""
        self._age = self._spread = 0.0

    def add(self, up: Array, seconds: float) -> None:
        self._age += seconds
        self._mean = self._mean + (up - self._mean) * (seconds / min(self._age, _MEMORY))
        length = math.hypot(*self._mean.tolist())
        self.axis, self._spread = self._mean / (length or 1), math.acos(min(length, 1))
        self.steadiness = max(1 - (self._spread / _TUMBLING) ** 2, _LEAST_STEADINESS)

    def shows_bias(self, tilt_variance: float, bias: Array) -> bool:
        """Whether the bias about the vertical is observable. It is taken to be like `bias`."""
        spread = self._spread
        if spread**2 < _CERTAIN**2 * tilt_variance and spread < _TUMBLING:
            return False
        return spread > _WIDE or spread * math.hypot(*bias.tolist()) > _SIGNAL
