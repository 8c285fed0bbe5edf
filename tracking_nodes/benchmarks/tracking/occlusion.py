"""Paints seeded full occlusions into a sequence."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

_CLEAR = (40, 120)
_HIDDEN = (15, 30)
"""The least and most frames between occlusions, and in one."""
_AFTER = 15
_MARGIN = 0.15


class Occlusions:
    """Now and then a still wall covers the target's whole path, and it moves on behind that.

    The wall is tiled with the first image's background, so it has the scene's own colours.
    """

    def __init__(self, truth: Array, seed: int) -> None:
        self.truth = truth.copy()
        """NaN where the target is covered."""
        self._first = truth[0]
        self._walls: dict[int, tuple[slice, slice]] = {}
        random = np.random.default_rng([seed, len(truth)])
        start = int(random.integers(_CLEAR[0] // 2, _CLEAR[0]))
        while (end := start + int(random.integers(*_HIDDEN, endpoint=True))) + _AFTER <= len(truth):
            corners, sizes = truth[start:end, :2], truth[start:end, 2:]
            low = (corners - _MARGIN * sizes).min(axis=0).clip(0).astype(int)
            high = np.ceil((corners + (1 + _MARGIN) * sizes).max(axis=0)).clip(0).astype(int)
            wall = (slice(low[1], high[1]), slice(low[0], high[0]))
            self._walls |= dict.fromkeys(range(start, end), wall)
            self.truth[start:end] = np.nan
            start = end + int(random.integers(*_CLEAR, endpoint=True))

    def paint(self, index: int, pixels: Array) -> Array:
        """Takes the frames in order."""
        if index == 0:
            self._bricks = self._texture(pixels)
        if wall := self._walls.get(index):
            pixels = pixels.copy()
            pixels[wall] = self._bricks[wall]
        return pixels

    def _texture(self, pixels: Array) -> Array:
        """The largest strip beside the target, upside down and mirrored out to the image's size."""
        x, y, w, h = self._first.clip(0).astype(int)
        strips = (pixels[:y], pixels[y + h :], pixels[:, :x], pixels[:, x + w :], pixels[:1, :1])
        strip = max(strips, key=np.size)[::-1]
        below, right = np.subtract(pixels.shape[:2], strip.shape[:2]).tolist()
        return cv2.copyMakeBorder(strip, 0, below, 0, right, cv2.BORDER_REFLECT)
