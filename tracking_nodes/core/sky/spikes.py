"""Takes out hot and dead pixels and cosmic rays, which are sharper than any optics allow."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

_SHARPEST, _SIGMAS = 5.0, 5.0
"""A spike exceeds its neighbours' median so many times, and by so many sigmas."""
_MEMORY = 16
"""Frames."""
_BRIGHT = 10.0
"""Sigmas at which the mean is cut, so that a passing star leaves little in it."""


def despike(signal: Array, noise: Array | float, warm: Array | None = None) -> Array:
    """Spikes, and the pixels that are `warm`, get their neighbours' median."""
    median = cv2.medianBlur(signal, 3)
    spikes = _spikes(signal, median, _SHARPEST, noise)
    return np.where(spikes if warm is None else spikes | warm, median, signal)


def destripe(sigmas: Array) -> Array:
    """Levels single rows and columns that stand out, in place."""
    cut = sigmas.clip(-_BRIGHT, _BRIGHT)
    for axis in (0, 1):
        means = cut.mean(axis, keepdims=True)
        median = cv2.medianBlur(means, 3)
        stripes = _spikes(means, median, 2.0, 1 / math.sqrt(sigmas.shape[axis]))
        sigmas -= (means - median) * stripes
    return sigmas


class WarmPixels:
    """Those too faint to tell in one frame. In gaze mode they would pass for targets."""

    def __init__(self, sigmas: Array, width: float) -> None:
        self._mean, self._frames = sigmas.clip(-_BRIGHT, _BRIGHT), 1
        self._sharpest = 1.6 * math.exp(0.5 / width**2)

    def find(self, sigmas: Array) -> Array:
        self._frames = min(self._frames + 1, _MEMORY)
        cv2.accumulateWeighted(sigmas.clip(-_BRIGHT, _BRIGHT), self._mean, 1 / self._frames)
        median = cv2.medianBlur(self._mean, 3)
        return _spikes(self._mean, median, self._sharpest, 0.8 / math.sqrt(self._frames))


def _spikes(signal: Array, median: Array, sharpest: float, noise: Array | float) -> Array:
    limit = np.abs(median)
    limit *= sharpest
    limit += _SIGMAS * noise
    return np.abs(signal) > limit
