"""The plain trackers that the paper compares with. Each is given the hand's first box."""

import math
from typing import Protocol

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.estimation.constant_velocity import ConstantVelocityFilter
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.hand_window import HandWindow

_AGILITY = 20.0


class HandPeer(Protocol):
    def __init__(self, pixels: Array, box: Box) -> None: ...

    def update(self, pixels: Array, seconds: float) -> Array:
        """The hand's centre."""


class PlainCamshift:
    """OpenCV's, on a histogram of hue and saturation."""

    _RANGES = (0, 180, 0, 256)

    def __init__(self, pixels: Array, box: Box) -> None:
        self._window = x, y, w, h = tuple(map(round, box))
        hsv = cv2.cvtColor(pixels[y : y + h, x : x + w], cv2.COLOR_BGR2HSV)
        counts = cv2.calcHist([hsv], [0, 1], None, [30, 8], self._RANGES)
        self._model = 255 * counts / counts.max()

    def update(self, pixels: Array, seconds: float) -> Array:
        hsv = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)
        chances = cv2.calcBackProject([hsv], [0, 1], self._model, self._RANGES, 1)
        enough = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 1)
        window = cv2.CamShift(chances, self._window, enough)[1]
        self._window = window if min(window[2:]) > 0 else self._window
        return np.array(Box(*self._window).centre)


class PlainKalman:
    """Constant velocity, corrected by the middle of what has changed near its prediction."""

    def __init__(self, pixels: Array, box: Box) -> None:
        self._previous, self._side = to_grey(pixels), box.w
        self._motion = ConstantVelocityFilter(np.array(box.centre), 1.0, box.w, _AGILITY * box.w)

    def update(self, pixels: Array, seconds: float) -> Array:
        grey = to_grey(pixels)
        changed = np.argwhere(cv2.absdiff(grey, self._previous) > 20)[:, ::-1]
        self._previous = grey
        self._motion.predict(seconds)
        near = changed[np.linalg.norm(changed - self._motion.place, axis=1) < 1.5 * self._side]
        if len(near):
            self._motion.update(near.mean(axis=0), self._side / math.sqrt(12))
        return self._motion.place


class Blend:
    """The paper's blend of the two, as `gesture` uses it, with no help from any detector."""

    def __init__(self, pixels: Array, box: Box) -> None:
        self._tracker = HandWindow(pixels, box, _AGILITY)

    def update(self, pixels: Array, seconds: float) -> Array:
        self._tracker.predict(seconds)
        self._tracker.correct(pixels)
        return self._tracker.centre


PEERS: dict[str, type[HandPeer]] = {
    "Blend": Blend,
    "Plain Camshift": PlainCamshift,
    "Plain Kalman": PlainKalman,
}
