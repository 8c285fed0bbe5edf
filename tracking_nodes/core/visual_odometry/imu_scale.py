"""The length of a monocular map's unit, from accelerations that the IMU and the camera both saw."""

import math

_ANY_UNIT = 1.0, 30.0
"""Metres, and their sigma, before anything is known."""
_CERTAIN = 0.03
"""The scale is claimed once its sigma is under this share."""
_DRIFT = 0.01, 0.015
"""Of the map's scale, 1 sigma, after travelling the scene's depth, and after turning a radian."""


class ImuScale:
    """Windows overlap, so their estimates are not averaged: the most certain one holds."""

    def __init__(self) -> None:
        self.unit: float | None = None
        """The one in use. A change bends the path, so it stays unless wrong or much bettered."""
        self._best, self._variance = _ANY_UNIT[0], math.inf
        """The variance is that of a share."""
        self._adopted = math.inf
        """The variance that `unit` had."""

    @property
    def prior(self) -> tuple[float, float]:
        """The unit and its sigma, for the next fit."""
        return (self._best, self._best * self._variance**0.5) if self.unit else _ANY_UNIT

    @property
    def uncertainty(self) -> float:
        """Of `unit`, as a share."""
        off = (self.unit or self._best) / self._best - 1
        return math.hypot(self._variance**0.5, off)

    def travel(self, depths: float, radians: float) -> None:
        self._variance += _DRIFT[0] ** 2 * depths + _DRIFT[1] ** 2 * radians

    def add(self, fitted: float, variance: float) -> None:
        """Takes the result of a fit that began with `prior`, less what that prior put in."""
        before, sigma = self.prior
        if (information := 1 / variance - 1 / sigma**2) <= 0:
            return
        unit = (fitted / variance - before / sigma**2) / information
        if unit <= 0:
            return
        variance = 1 / (information * unit**2)
        if variance < min(self._variance, _CERTAIN**2):
            self._best, self._variance = unit, variance
            wrong = abs((self.unit or 0) / unit - 1) > 2 * variance**0.5
            if wrong or variance < self._adopted / 2:
                self.unit, self._adopted = unit, variance
