"""How much each place looks like the target by colour alone (Bertinetto et al., Staple)."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.tracking.features import BINS
from tracking_nodes.core.vision.search_window import Window, middle, shifted

_RATE = 0.04
"""The histograms' learning rate per frame, as in Staple."""
_CORE = 0.8
"""The share of the box's width and height that is taken to be all target."""
_SURROUND = 1.2
"""The background reaches this many mean sides beyond the target's width and height."""


class ColourCue:
    """Histograms of the target and of what surrounds it.

    `bins` are a window's `bgr_bins`, and `dx` and `dy` say where in them the target is.
    """

    def __init__(self, window: Window, bins: Array) -> None:
        width, height = (2 * cells for cells in window.target)
        margin = _SURROUND * (width * height) ** 0.5
        rows, columns = bins.shape
        self._core = (middle(rows, _CORE * height), middle(columns, _CORE * width))
        self._outer = (middle(rows, height + margin), middle(columns, width + margin))
        around = np.ones(bins.shape, bool)
        around[middle(rows, height), middle(columns, width)] = False
        self._around = around[self._outer]
        self._target, self._background = np.zeros((2, BINS), np.float32)
        self.learn(bins, 0, 0, 1 / _RATE)

    def likelihood(self, bins: Array) -> Array:
        target = self._target.take(bins)
        return target / (target + self._background.take(bins) + 1e-5)

    def respond(self, likelihood: Array) -> Array:
        """The mean likelihood under the target, for each cyclic shift."""
        return np.fft.ifftshift(cv2.blur(likelihood, likelihood[self._core].shape[::-1]))

    def contrast(self, likelihood: Array, dx: float, dy: float) -> float:
        """The mean likelihood in the target, less that round it."""
        inside, around = self._parts(likelihood, dx, dy)
        return float(inside.sum()) / inside.size - float(around.sum()) / max(around.size, 1)

    def learn(self, bins: Array, dx: float, dy: float, trust: float) -> None:
        rate, histograms = trust * _RATE, (self._target, self._background)
        for histogram, seen in zip(histograms, self._parts(bins, dx, dy), strict=True):
            histogram *= 1 - rate
            np.add.at(histogram, seen, np.float32(rate / max(len(seen), 1)))

    def _parts(self, values: Array, dx: float, dy: float) -> tuple[Array, Array]:
        core, outer = (shifted(area, values.shape, dx, dy) for area in (self._core, self._outer))
        return values[core].ravel(), values[outer][self._around]
