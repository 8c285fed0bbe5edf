"""Keeps a camera's recent pictures at a working size, and takes its own motion out of them."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.vision.camera_motion import find_motion, texture

DARKEST = 10
"""Grey levels that are added to a picture's brightness, lest a black one's noise be amplified."""

_AREA = 256 * 192
"""Pixels of the working picture. A hand at 4 m is then 4 of them wide, through a 60 degree lens."""
_MULTIPLE = 32
"""Of its sides, as the network's stride needs."""
_EDGE, _UNMOVED = 6, 0.13
"""A cell's least change for a pixel's shift, in grey levels; and the share of it that is none."""
_PREVIOUS, _OLDER = 0.045, 0.3
"""The least ages in seconds of the two earlier pictures, so that the frame rate does not matter."""


class AlignedPictures(NamedTuple):
    """All are 8-bit BGR. The earlier two are warped to the camera's present view."""

    time: float
    present: Array
    previous: Array
    older: Array
    interval: float
    """Seconds since `previous`."""
    now_from_before: Array | None
    """The camera's motion since the last call, as a homography. None if it stood still."""
    original: Array
    """The present picture as it came, grey or BGR."""

    @property
    def gain(self) -> Array:
        """Pixels of `original` to one of the working picture, across and down."""
        return np.divide(self.original.shape[1::-1], self.present.shape[1::-1])

    def change(self, centre: Array, side: float) -> float:
        """The mean difference from `previous` in a square, as a share of the brightness."""
        size, place = (max(round(side), 3),) * 2, tuple(centre.tolist())
        now, before = (cv2.getRectSubPix(one, size, place) for one in (self.present, self.previous))
        return sum(cv2.mean(cv2.absdiff(now, before))) / 3 / brightness(self.present[::8])


def brightness(pixels: Array) -> float:
    return sum(cv2.mean(pixels)) / 3 + DARKEST


class _Kept(NamedTuple):
    time: float
    pixels: Array
    now_from_then: Array | None


class PictureAligner:
    def __init__(self) -> None:
        self._kept: deque[_Kept] = deque()
        self._texture: Array | None = None

    def add(self, image: Array, time: float, movers: Iterable[Box]) -> AlignedPictures:
        """`movers` are parts of the last picture that say nothing of the camera's motion."""
        pixels = _shrunk(image)
        if (motion := self._camera_motion(pixels, movers)) is not None:
            self._kept = deque(
                _Kept(then, old, motion if matrix is None else motion @ matrix)
                for then, old, matrix in self._kept
            )
        self._kept.append(_Kept(time, pixels, None))
        while len(self._kept) > 1 and time - self._kept[1].time >= _OLDER:
            self._kept.popleft()
        old_enough = [one for one in self._kept if time - one.time >= _PREVIOUS]
        previous, older = old_enough[-1] if old_enough else self._kept[0], self._kept[0]
        earlier = (_aligned(previous, pixels), _aligned(older, pixels))
        return AlignedPictures(time, pixels, *earlier, time - previous.time, motion, image)

    def _camera_motion(self, pixels: Array, movers: Iterable[Box]) -> Array | None:
        """It is measured at half the size, which is three times as fast."""
        grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), None, fx=0.5, fy=0.5)
        before, self._texture = self._texture, texture(grey)
        if before is None or _is_still(before, self._texture):
            return None
        usable = np.ones_like(grey)
        for box in movers:
            cv2.rectangle(usable, [round(value / 2) for value in box], 0, cv2.FILLED)
        matrix = find_motion(before, self._texture, usable).now_from_before
        return None if matrix is None else np.diag([2, 2, 1]) @ matrix @ np.diag([0.5, 0.5, 1])


def _is_still(before: Array, now: Array) -> bool:
    """A quick test that spares a fixed camera the search: most cells with edges are unchanged."""
    edges, changes = (
        cv2.resize(
            cv2.absdiff(now, other), None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA
        ).astype(int)
        for other in (np.roll(now, (1, 1), (0, 1)), before)
    )
    textured = edges >= _EDGE
    return bool(textured.any() and (changes < _UNMOVED * edges)[textured].mean() > 0.55)


def _shrunk(image: Array) -> Array:
    gain = math.sqrt(_AREA / (image.shape[0] * image.shape[1]))
    size = [max(round(side * gain / _MULTIPLE), 1) * _MULTIPLE for side in image.shape[1::-1]]
    # Halving averages every pixel, at a quarter of the cost of INTER_AREA.
    while min(np.divide(image.shape[1::-1], size)) >= 2:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    image = cv2.resize(image, size)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def _aligned(kept: _Kept, present: Array) -> Array:
    """What has only now come into view is taken not to have changed."""
    if kept.now_from_then is None:
        return kept.pixels
    size, border = present.shape[1::-1], cv2.BORDER_TRANSPARENT
    return cv2.warpPerspective(
        kept.pixels, kept.now_from_then, size, present.copy(), borderMode=border
    )
