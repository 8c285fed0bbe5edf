"""How the vertical moves in the sensor's frame, which decides what gravity can show.

A bias about the vertical tilts the estimate only while the sensor leans from its mean attitude. In
a tumble that shows the bias well. In flight, or in a hand, it shows the bias to a degree or two a
second, which helps only if the bias is larger. On the ground it shows nothing.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array

_MEMORY = 20.0
"""Seconds over which the direction of up, and the rocking about it, are averaged."""
_LEAN_TIME, _BIAS_TIME = 1.0, 5.0
"""Seconds in which the gyro's integral forgets a lean, and a steady rate such as the bias."""
_FREE = 0.025
"""Radians RMS of rocking. Simulated vehicles show 0.013, and gently flown drones 0.04."""
_LARGE_BIAS = 0.02
"""rad/s: the usual error of a vertical bias that gravity has shown in simulated flight."""
_WIDE = 0.3
"""Radians RMS of tilting, from which gravity shows even a small bias about every axis."""
_TUMBLING = 0.6
"""Radians RMS of tilting, which no acceleration mimics. The sensor's own errors average out."""
_LEAST_STEADINESS = 0.01
"""The share of their variance that is left even then."""


class VerticalSpread:
    def __init__(self) -> None:
        self.axis = self._mean = np.array([0.0, 0, 1])
        """The mean of up in the sensor's frame, as a unit vector."""
        self._elapsed = self._age = self._spread = 0.0
        self._rate, self._lean = np.zeros(3), np.zeros(3)
        """The gyro's mean rate, and the leaky integral of the remainder."""
        self._rocking = np.zeros((3, 3))
        """The lean's second moments. Unlike the tilt, they owe nothing to accelerations."""

    @property
    def steadiness(self) -> float:
        """The share of a variance that is fixed in the sensor and stays in the tilt."""
        return max(1 - (self._spread / _TUMBLING) ** 2, _LEAST_STEADINESS)

    def add(self, up: Array, turned: Array, seconds: float, settled: bool) -> None:
        """`turned` is the gyro's integral over `seconds`. Unless `settled`, the means restart."""
        self._elapsed += seconds
        self._rate += (turned - self._rate * seconds) / min(self._elapsed, _BIAS_TIME)
        self._lean += turned - (self._rate + self._lean / _LEAN_TIME) * seconds
        self._age = self._age + seconds if settled else seconds
        weight = seconds / min(self._age, _MEMORY)
        self._mean = self._mean + (up - self._mean) * weight
        length = math.hypot(*self._mean.tolist())
        self.axis, self._spread = self._mean / (length or 1), math.acos(min(length, 1))
        self._rocking += (self._lean[:, None] * self._lean - self._rocking) * weight

    def shows_bias(self, bias: Array, covariance: Array) -> bool:
        """Whether gravity tells more of the bias about the vertical than it would spoil.

        A gyro's axes are alike, so that bias is taken to be as large as the horizontal one is at
        the least, by two sigmas.
        """
        if self._spread > _TUMBLING:
            return True
        axis = self.axis
        horizontal = math.hypot(*(bias - (bias @ axis) * axis).tolist())
        sigma = math.sqrt(float(covariance.trace() - axis @ covariance @ axis) / 2)
        if self._spread < _WIDE and horizontal - 2 * sigma < _LARGE_BIAS:
            return False
        # A hard-driven car mimics both, so the gyro must confirm that the sensor rocks.
        # The principal axis nearest to `axis` is left out: it is a vehicle's true vertical.
        squares, axes = np.linalg.eigh(self._rocking)
        return bool(squares.sum() - squares[np.abs(axis @ axes).argmax()] > _FREE**2)
