"""Histograms over hue, saturation and value, and what they say about pixels.

Hue and saturation are binned as the two axes of HSV's colour disc. Bins of hue itself would
scatter greys, whose hue is noise.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.drawing import canvas_of

_DISC, _VALUES = 24, 8
_SIZE = _VALUES * _DISC * _DISC
_DARK = 30
"""Added to the value that saturation is a share of, because the noise of dark pixels is not."""


def colour_bins(pixels: Array) -> Array:
    """Each pixel's bin. The image is 8-bit, grey or BGR."""
    return _bins(canvas_of(pixels))


def histogram(bins: Array, weights: Array | None = None) -> Array:
    """Smoothed, so that a change of light moves a colour and does not lose it. It sums to 1."""
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), _SIZE)
    return _smoothed(counts.astype(np.float32))


def likelihood(model: Array, background: Array) -> Array:
    """By bin: the chance that such a pixel is the target's, if it is as likely as not."""
    return model / (model + background + 2e-3)


def distance(first: Array, second: Array) -> float:
    """Bhattacharyya's: 0 for equal histograms, and 1 for ones with no colour in common."""
    return math.sqrt(max(1 - float(np.sqrt(first * second).sum()), 0))


@kernel
def _bins(pixels: Array) -> Array:
    bins = np.empty(pixels.shape[:2], np.uint16)
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            blue, green = float(pixels[row, column, 0]), float(pixels[row, column, 1])
            red = float(pixels[row, column, 2])
            value = max(blue, green, red)
            gain = _DISC / 2 / (value + _DARK)
            across = int(_DISC / 2 - 0.5 + gain * (red - green))
            down = int(_DISC / 2 - 0.5 + gain * ((red + green) / 2 - blue))
            level = int(math.sqrt(value / 256) * _VALUES)
            bins[row, column] = (level * _DISC + down) * _DISC + across
    return bins


@kernel
def _smoothed(counts: Array) -> Array:
    """Most bins are empty, so each full one is spread over its neighbours."""
    smooth = np.zeros_like(counts)
    for full in np.nonzero(counts)[0]:
        index = int(full)
        level, down, across = index // _DISC**2, index // _DISC % _DISC, index % _DISC
        for k in range(max(level - 1, 0), min(level + 2, _VALUES)):
            for j in range(max(down - 1, 0), min(down + 2, _DISC)):
                for i in range(max(across - 1, 0), min(across + 2, _DISC)):
                    share = (1 if k == level else 0.36) * (1 if j == down else 0.19)
                    share *= 1 if i == across else 0.19
                    smooth[(k * _DISC + j) * _DISC + i] += share * counts[index]
    return smooth / np.float32(max(smooth.sum(), 1e-9))
