"""Takes out hot and dead pixels and cosmic rays, which are sharper than any optics allow."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.sky.pixels import clipped_sums

_SHARPEST, _SIGMAS = 5.0, 5.0
"""A spike exceeds its neighbours' median so many times, and by so many sigmas."""
_SHARPEST_STRIPE = 2.0
"""A stripe's mean exceeds the median of its own and its two neighbours' so many times."""
_MEMORY = 16
"""Frames."""
_BRIGHT = 10.0
"""Sigmas at which the mean is cut, so that a passing star leaves little in it."""


def despike(sigmas: Array, warm: Array | None = None) -> Array:
    """Spikes, and the pixels that are `warm`, get their neighbours' median, in place."""
    spikes = np.zeros(sigmas.shape, bool) if warm is None else warm
    _mark_spikes(sigmas, _SHARPEST, _SIGMAS, spikes)
    rows, columns = np.divmod(np.flatnonzero(spikes), sigmas.shape[1])
    down, across = np.indices((3, 3)).reshape(2, 9, 1) - 1
    height, width = sigmas.shape
    around = sigmas[(rows + down).clip(0, height - 1), (columns + across).clip(0, width - 1)]
    sigmas[rows, columns] = np.sort(around, axis=0)[4]
    return sigmas


def destripe(sigmas: Array) -> None:
    """Levels single rows and columns that stand out, in place."""
    for sums, lines in zip(
        clipped_sums(sigmas, -_BRIGHT, _BRIGHT), (sigmas.T, sigmas), strict=True
    ):
        means = sums[:, None] / lines.shape[1]
        median = cv2.medianBlur(means, 3)
        limit = _SHARPEST_STRIPE * np.abs(median) + _SIGMAS / math.sqrt(lines.shape[1])
        stripes = np.flatnonzero(np.abs(means) > limit)
        lines[stripes] -= (means - median)[stripes]


class WarmPixels:
    """Those too faint to tell in one frame. In gaze mode they would pass for targets."""

    def __init__(self, mean: Array, width: float) -> None:
        """It starts from the first frame, in sigmas, which it goes on to change."""
        self._mean, self._frames = mean.clip(-_BRIGHT, _BRIGHT, out=mean), 1
        self._sharpest = 1.6 * math.exp(0.5 / width**2)

    def find(self, sigmas: Array) -> Array:
        self._frames = min(self._frames + 1, _MEMORY)
        _blend_clipped(self._mean, sigmas, 1 / self._frames)
        warm = np.zeros(sigmas.shape, bool)
        _mark_spikes(self._mean, self._sharpest, _SIGMAS * 0.8 / math.sqrt(self._frames), warm)
        return warm


@kernel
def _blend_clipped(mean: Array, image: Array, share: float) -> None:
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            value = min(max(image[y, x], np.float32(-_BRIGHT)), np.float32(_BRIGHT))
            mean[y, x] += np.float32(share) * (value - mean[y, x])


@kernel
def _median(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@kernel
def _mark_spikes(image: Array, sharpest: float, least: float, spikes: Array) -> None:
    """Sets the pixels that exceed `sharpest` times their 3x3 median by `least`, either way.

    With each column of three sorted, the median of nine is that of the highest low, the median
    middle and the lowest high. The border is repeated.
    """
    height, width = image.shape
    low, middle = np.empty(width + 2, np.float32), np.empty(width + 2, np.float32)
    high = np.empty(width + 2, np.float32)
    for y in range(height):
        above, row, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        for x in range(width):
            a, b, c = above[x], row[x], below[x]
            low[x + 1], high[x + 1] = min(min(a, b), c), max(max(a, b), c)
            middle[x + 1] = _median(a, b, c)
        for line in (low, middle, high):
            line[0], line[width + 1] = line[1], line[width]
        for x in range(width):
            median = _median(
                max(max(low[x], low[x + 1]), low[x + 2]),
                _median(middle[x], middle[x + 1], middle[x + 2]),
                min(min(high[x], high[x + 1]), high[x + 2]),
            )
            spikes[y, x] |= abs(row[x]) > np.float32(sharpest) * abs(median) + np.float32(least)
