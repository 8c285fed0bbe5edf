"""Where a target will be, by a Kalman filter that runs on the images' own stamps.

Its velocity decays, so it cannot use `estimation.constant_velocity`'s model.
"""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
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
    """The state is x, y and their rates, in pixels. Variances are in the target's sides."""

    def __init__(self, box: Box, stamp: int) -> None:
        self._filter = cv2.KalmanFilter(4, 2, 0, cv2.CV_64F)
        self._filter.measurementMatrix = np.eye(2, 4)
        self._filter.measurementNoiseCov = _NOISE**2 * np.eye(2)
        self._filter.statePost = np.array([*box.centre, 0.0, 0.0])[:, None]
        self._filter.errorCovPost = _both_axes(_NOISE**2, 0, 0, _SPEED**2)
        self._stamp, self._memory = stamp, _MEMORY

    def advance(self, stamp: int) -> tuple[float, float]:
        """Moves on to `stamp`, and returns the centre expected then."""
        seconds, self._stamp = max(stamp - self._stamp, 0) / SECOND, stamp
        memory, self._memory = self._memory, _UNSEEN_MEMORY
        fade = math.exp(-seconds / memory)
        travel = memory * (1 - fade)
        spread = _both_axes(seconds * travel / 3, travel / 2, travel / 2, 1)
        self._filter.transitionMatrix = _both_axes(1, travel, 0, fade)
        self._filter.processNoiseCov = _AGILITY * travel * spread
        x, y = self._filter.predict()[:2, 0].tolist()
        return x, y

    def correct(self, box: Box, sure: bool = True) -> None:
        """Follows `advance`. Only the velocity is smoothed: the next search starts from `box`."""
        centre = np.array(box.centre, float)[:, None]
        self._memory = _MEMORY if sure else _UNSEEN_MEMORY
        self._filter.statePost = np.vstack([centre, self._filter.correct(centre)[2:]])


def _both_axes(a: float, b: float, c: float, d: float) -> Array:
    return np.array([[a, 0, b, 0], [0, a, 0, b], [c, 0, d, 0], [0, c, 0, d]], float)
