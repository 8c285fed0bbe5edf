"""Where a target will be, by a Kalman filter that runs on the images' own stamps.

Its velocity decays, so it cannot use `estimation.constant_velocity`'s model.
"""

import math

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stamps import SECOND

_MEMORY = 1.5
"""Seconds in which the velocity of a visible target decays. Less makes the search lag."""
_UNSEEN_MEMORY = 0.4
"""The same while it is unseen: shorter, so that the prediction does not coast away."""
_SPEED = 3.0
"""The usual speed, in sides of the target a second."""
_AGILITY = 40.0
"""The variance that the speed gains in a second."""
_NOISE = 0.12
"""The error of a measured centre and the camera's shake, in sides."""


class Prediction:
    """The state is the centre and its rate, in pixels, each as a complex number x + iy.

    Both axes have the same 2x2 covariance, in the target's sides. It is written out, because a
    general filter's matrices would cost as much as all else that a steady target needs.
    """

    def __init__(self, box: Box, stamp: int) -> None:
        self._centre, self._velocity = complex(*box.centre), 0j
        self._covariance = (_NOISE**2, 0.0, _SPEED**2)
        """Of the centre, of both, and of the velocity."""
        self._stamp, self._memory = stamp, _MEMORY

    def advance(self, stamp: int) -> tuple[float, float]:
        """Moves on to `stamp`, and returns the centre expected then."""
        seconds, self._stamp = max(stamp - self._stamp, 0) / SECOND, stamp
        memory, self._memory = self._memory, _UNSEEN_MEMORY
        fade = math.exp(-seconds / memory)
        travel = memory * (1 - fade)
        self._centre += travel * self._velocity
        self._velocity *= fade
        (place, both, speed), noise = self._covariance, _AGILITY * travel
        self._covariance = (
            place + travel * (2 * both + travel * speed) + noise * seconds * travel / 3,
            fade * (both + travel * speed) + noise * travel / 2,
            fade**2 * speed + noise,
        )
        return self._centre.real, self._centre.imag

    def correct(self, box: Box, sure: bool = True) -> None:
        """Follows `advance`. Only the velocity is smoothed: the next search starts from `box`."""
        centre, (place, both, speed) = complex(*box.centre), self._covariance
        innovation = place + _NOISE**2
        self._velocity += both / innovation * (centre - self._centre)
        kept = _NOISE**2 / innovation
        self._covariance = (kept * place, kept * both, speed - both**2 / innovation)
        self._centre, self._memory = centre, _MEMORY if sure else _UNSEEN_MEMORY
