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
def _sorted(a: float, b: float, c: float) -> tuple[float, float, float]:
    low, high = (a if a < b else b), (a if a > b else b)
    middle = high if high < c else c
    return (low if low < c else c), (low if low > middle else middle), (high if high > c else c)


@kernel
def _median(above: Array, row: Array, below: Array, left: int, x: int, right: int) -> float:
    """Of nine: that of the three columns' highest low, median middle and lowest high."""
    a = _sorted(above[left], row[left], below[left])
    b = _sorted(above[x], row[x], below[x])
    c = _sorted(above[right], row[right], below[right])
    low, high = _sorted(a[0], b[0], c[0])[2], _sorted(a[2], b[2], c[2])[0]
    return _sorted(low, _sorted(a[1], b[1], c[1])[1], high)[1]


@kernel
def _mark_spikes(image: Array, sharpest: float, least: float, spikes: Array) -> None:
    """Sets the pixels that exceed `sharpest` times their 3x3 median by `least`, either way."""
    height, width = image.shape
    times, plus = np.float32(sharpest), np.float32(least)
    for y in range(height):
        above, row, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        for left in range(width - 2):
            median = _median(above, row, below, left, left + 1, left + 2)
            spikes[y, left + 1] |= abs(row[left + 1]) > times * abs(median) + plus
        # The border is repeated.
        for x, inner in ((0, 1), (width - 1, width - 2)):
            median = _median(above, row, below, x, x, inner)
            spikes[y, x] |= abs(row[x]) > times * abs(median) + plus
