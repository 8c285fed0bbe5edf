"""Decides whether a steady rate is the gyro's bias or a turn, and keeps the risk of that choice.

Gravity does not move in a steady turn about the vertical, so such a turn looks like rest.
"""

import math
from enum import Enum, auto

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.rest import Resting

_GATE = 4.0
"""Sigmas from the bias that count as rest."""
_MISLEARNT = 0.005
"""rad/s, 1 sigma: what accelerations may have put into the horizontal bias before any rest."""
_RESET_RATIO = 0.65
"""A steady rate under this share of the bias resets the bias."""
_QUICK_RESET, _SLOW_RESET = 0.8, 30.0
"""Seconds of a steady rate that reset the bias: if it is far nearer zero, and otherwise."""
_USUAL_BIAS = 0.5
"""A share of `gyro_bias`. What a rest adds to the vertical bias beyond it may be a turn."""
_LOPSIDED = 5.0
"""Of gyros whose axes are alike, one in 50 has this many times its horizontal bias vertically."""
_LONG_BEND = 15.0
"""Seconds for which a likely turn must be steady. A vehicle seldom holds a bend so long."""
_LARGE_REST = 5.0
"""Seconds for which a rate must be steady after motion, if it is large for a bias."""
_AIDED = 1.0
"""Seconds for which a heading from odometry counts as present."""
_OTHER_MOTION = 0.1
"""rad/s. After a rate this far from the bias, the same steady rate again is a second witness."""


class RestDecision(Enum):
    TURN = auto()
    REST = auto()
    RESET = auto()
    """A rest that shows the bias to be wrong: a turn was taken for it, or it has jumped."""


class RestBias:
    def __init__(self, gyro_bias: float) -> None:
        self.suspect = np.zeros(3)
        """The part of the bias that one rest alone has shown, and that may be a turn."""
        self.lost = 0.0
        """Radians by which biases that proved wrong may have turned the heading."""
        self._gyro_bias = gyro_bias
        self._exposure = np.zeros(3)
        """Up, integrated since the bias was last measured: the heading's gain per unit of bias."""
        self._suspected = self._disputed = 0.0
        """Radians of heading that rest on `suspect`, and on a bias that a steady rate disputes."""
        self._unexplained = 0.0
        """Seconds for which a steady rate has differed from the bias."""
        self._unaided = math.inf
        self._resting = self._moved = self._rested = self._confirmed = False
        self._deferred = False
        """Whether the present steady rate is passed over."""

    @property
    def aided(self) -> bool:
        """Whether odometry is correcting the heading."""
        return self._unaided < _AIDED

    @property
    def heading_risk(self) -> float:
        """Radians, taken as one sigma, that the heading is off if these choices were wrong."""
        return max(self._suspected, self.lost + self._disputed)

    def advance(self, up: Array, speed: float, seconds: float) -> None:
        """`speed` is the magnitude of the rate less the bias."""
        self._exposure += seconds * up
        self._suspected += seconds * abs(float(self.suspect @ up))
        self._unaided += seconds
        self._moved |= speed > _OTHER_MOTION

    def note_unsteady(self) -> None:
        self._resting, self._deferred, self._unexplained = False, False, 0.0

    def note_odometry(self) -> None:
        self._unexplained = self._unaided = 0.0

    def defer(self) -> None:
        """Leaves it to other evidence to say whether the present steady rate is a turn."""
        self.suspect, self._deferred = np.zeros(3), True
        self._exposure = np.zeros(3)

    def judge(self, found: Resting, bias: Array, covariance: Array, up: Array) -> RestDecision:
        """`covariance` is that of the steady rate less the bias."""
        miss = found.rate - bias
        if not self._rested:
            # A vertical bias that flight alone has shown may be wrong by its whole size.
            vertical = up[:, None] * up
            covariance = covariance + _MISLEARNT**2 * (np.eye(3) - vertical)
            covariance += float(bias @ up) ** 2 * vertical
        if float(miss @ np.linalg.solve(covariance, miss)) < _GATE**2:
            verdict = self._within_gate(found, miss, up)
        else:
            verdict = self._beyond_gate(found, bias, up)
        if verdict is not RestDecision.TURN:
            if verdict is RestDecision.RESET or not self._resting:
                self._exposure = found.lasted * up
            self._unexplained = self._disputed = 0.0
            self._moved, self._rested = False, True
        self._resting = verdict is not RestDecision.TURN
        return verdict

    def _within_gate(self, found: Resting, miss: Array, up: Array) -> RestDecision:
        excess = self._excess(miss, up)
        early = found.lasted < self._patience(found, excess > 0, up)
        if early or self._deferred or (self.aided and excess):
            return RestDecision.TURN
        if excess:
            self.suspect = excess * up
        elif self._moved and self._rested:
            self.suspect, self._suspected, self._confirmed = np.zeros(3), 0.0, True
        return RestDecision.REST

    def _beyond_gate(self, found: Resting, bias: Array, up: Array) -> RestDecision:
        miss = found.rate - bias
        self._unexplained += found.seconds
        small, drift = math.hypot(*miss) < self._gyro_bias, abs(float(miss @ self._exposure))
        nearer = math.hypot(*found.rate) < _RESET_RATIO * math.hypot(*bias)
        nearer |= bool(self.suspect.any() and abs(found.rate @ up) < _RESET_RATIO * abs(bias @ up))
        if nearer and self._unexplained > (_LONG_BEND if found.shaking else _QUICK_RESET):
            self.suspect = self._excess(found.rate, up) * up
        elif small and self._unexplained > _SLOW_RESET:
            self.suspect = (miss @ up) * up
        else:
            if small and not (self._confirmed or found.shaking):
                self._disputed = drift
            return RestDecision.TURN
        self.lost, self._confirmed = self.lost + drift, False
        return RestDecision.RESET

    def _excess(self, rate: Array, up: Array) -> float:
        return max(abs(float(rate @ up)) - _USUAL_BIAS * self._gyro_bias, 0.0)

    def _patience(self, found: Resting, large: bool, up: Array) -> float:
        """Seconds for which a steady rate must last to count. A node most often starts at rest."""
        if found.shaking and large:
            return _SLOW_RESET
        vertical = float(found.rate @ up)
        horizontal = math.hypot(*(found.rate - vertical * up))
        if large and abs(vertical) > self._gyro_bias + _LOPSIDED * horizontal:
            return _LONG_BEND
        if found.from_start:
            return 0.0
        return _LONG_BEND if found.shaking else _LARGE_REST * large
