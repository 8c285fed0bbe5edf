"""Chooses the pictures in which hands are detected. Slow hands and a still scene need few."""

import math
from collections.abc import Sequence

import cv2

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture.free_hand import FreeHand
from tracking_nodes.core.gesture.hand_detector import SURE

_BUSY, _CALM, _IDLE = 0.03, 0.085, 0.24
"""The least seconds between pictures: with a fast hand, without one, and while nothing changes."""
_FAST = 4.0
"""Palm widths a second."""
_AFTER = 0.2
"""Seconds for which a hand still counts as fast, so that the end of its stroke is seen promptly."""
_THUMBNAIL = (160, 120)
_CHANGED, _FEWEST = 0.15, 3
"""A change of a pixel, as a share of the picture's brightness, and how many make a change."""


class PictureRate:
    def __init__(self) -> None:
        self._taken = self._fast = self._changed = -math.inf
        self._thumbnail: Array | None = None

    def takes(self, image: Array, time: float) -> bool:
        """Whether this picture is to be used."""
        if (age := time - self._taken) < (_BUSY if self._taken - self._fast < _AFTER else _CALM):
            return False
        thumbnail = cv2.resize(image, _THUMBNAIL)
        if self._thumbnail is None or _differ(self._thumbnail, thumbnail):
            self._changed = time
        if age < _IDLE and time - self._changed > _IDLE:
            return False
        self._taken, self._thumbnail = time, thumbnail
        return True

    def watch(self, hands: Sequence[FreeHand], time: float) -> None:
        if any(hand.is_faster_than(_FAST) for hand in hands):
            self._fast = time
        # A raised hand may be holding a pose.
        if any(hand.confidence > SURE and not hand.hanging for hand in hands):
            self._changed = time


def _differ(before: Array, now: Array) -> bool:
    least = _CHANGED * cv2.mean(now)[0] + 4
    return before.shape != now.shape or int((cv2.absdiff(before, now) > least).sum()) > _FEWEST
