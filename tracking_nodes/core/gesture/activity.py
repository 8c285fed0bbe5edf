"""What moves in a still camera's pictures, and what is not part of their background."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box

_THRESHOLD = 20
"""The least change of a channel, in grey levels."""
_SETTLED = 0.6
"""Seconds without change after which a pixel is background, unless a hand is on it."""
_ELSEWHERE, _AT_REST = 0.03, 0.25
"""The interest of what the picture always showed: a hand may rest there, but not arrive."""
_FLOW_SIDE = 120


class Activity:
    def __init__(self, pixels: Array) -> None:
        self._previous, self._background = pixels, pixels.copy()
        self._quiet = np.zeros(pixels.shape[:2], np.float32)
        self.moving = np.zeros(pixels.shape[:2], np.uint8)
        """1 where something has just arrived. Where it has just left is 0."""
        self.foreground: Array = self.moving.copy()
        self.interest = self._quiet.copy()
        self._flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._pair = (pixels, pixels)
        self._shifts: Array | None = None

    def update(self, pixels: Array, seconds: float, hands: list[Box]) -> None:
        places = [self._window(Box.around(*box.centre, 2 * box.w, 2 * box.h)) for box in hands]
        for place in places:
            self._quiet[place] = 0
        maps = (self._quiet, self.moving, self.foreground, self.interest)
        _compare(pixels, self._previous, self._background, seconds, *maps)
        for place in places:
            self.interest[place] = np.maximum(self.interest[place], _AT_REST)
        self._pair, self._previous, self._shifts = (self._previous, pixels), pixels, None

    def crowding(self, box: Box) -> float:
        """The share of a box that is foreground."""
        inside = self.foreground[self._window(box)]
        return float(inside.sum()) / max(inside.size, 1)

    def cover(self, start: tuple[float, float], end: tuple[float, float]) -> float:
        """The share of a line that is foreground."""
        last = np.array(self.foreground.shape[::-1]) - 1
        x, y = np.clip(np.linspace(start, end, 12), 0, last).astype(int).T
        return float(self.foreground[y, x].mean())

    def escort(self, box: Box, shift: float) -> float:
        """The area round a box, in boxes, that has moved sideways at least half as far as it."""
        gain = _FLOW_SIDE / min(self.moving.shape)
        if self._shifts is None:
            before, after = (
                cv2.resize(
                    cv2.cvtColor(one, cv2.COLOR_BGR2GRAY),
                    None,
                    fx=gain,
                    fy=gain,
                    interpolation=cv2.INTER_AREA,
                )
                for one in self._pair
            )
            self._shifts = -self._flow.calc(after, before, None)[..., 0] / gain
            self._shifts *= cv2.resize(
                self.foreground, before.shape[::-1], interpolation=cv2.INTER_NEAREST
            )
        x, y = box.centre
        near = Box.around(x * gain, (y + 2 * box.h) * gain, 12 * box.w * gain, 24 * box.h * gain)
        x, y, w, h = map(round, near.clipped(*self._shifts.shape[::-1]))
        along = np.count_nonzero(self._shifts[y : y + h, x : x + w] / shift > 0.5)
        return float(along / gain**2 / (box.w * box.h))

    def _window(self, box: Box) -> tuple[slice, slice]:
        height, width = self.foreground.shape
        x, y, w, h = map(round, box.clipped(width, height))
        return slice(y, y + h), slice(x, x + w)


@kernel
def _compare(
    pixels: Array,
    previous: Array,
    background: Array,
    seconds: float,
    quiet: Array,
    moving: Array,
    foreground: Array,
    interest: Array,
) -> None:
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            change = apart = 0.0
            for channel in range(3):
                value = float(pixels[row, column, channel])
                change = max(change, abs(value - float(previous[row, column, channel])))
                apart = max(apart, abs(value - float(background[row, column, channel])))
            quiet[row, column] = 0 if change > _THRESHOLD else quiet[row, column] + seconds
            if quiet[row, column] > _SETTLED:
                apart, quiet[row, column] = 0.0, 0
                for channel in range(3):
                    background[row, column, channel] = pixels[row, column, channel]
            foreground[row, column] = apart > _THRESHOLD
            moving[row, column] = apart > _THRESHOLD and change > _THRESHOLD
            strange, stirred = min(apart / _THRESHOLD / 2, 1), min(change / _THRESHOLD / 2, 1)
            interest[row, column] = max(strange * (0.6 + 0.4 * stirred), _ELSEWHERE)
