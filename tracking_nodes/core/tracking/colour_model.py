"""Histograms over hue, saturation and value, and what they say about pixels.

Hue and saturation are binned as the two axes of HSV's colour disc. Bins of hue itself would
scatter greys, whose hue is noise.
"""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_DISC, _VALUES = 24, 8
_SHAPE = (_VALUES, _DISC, _DISC)
_SIZE = math.prod(_SHAPE)
_DARK = 30
"""Added to the value that saturation is a share of, because the noise of dark pixels is not."""


def colour_bins(pixels: Array) -> Array:
    """Each pixel's bin. The image is 8-bit, grey or BGR."""
    return _bins(
        np.array(np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3)), order="C")
    )


def histogram(bins: Array, weights: Array | None = None) -> Array:
    """Smoothed, so that a change of light moves a colour and does not lose it. It sums to 1."""
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), _SIZE)
    smooth = gaussian_filter(
        counts.astype(np.float32).reshape(_SHAPE), (0.7, 0.55, 0.55), truncate=2
    )
    return smooth.ravel() / max(float(smooth.sum()), 1e-9)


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
