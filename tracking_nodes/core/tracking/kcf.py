"""The `kcf` algorithm: a kernel filter on HOG for position, and a scale filter for size."""

import math

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.hog import CELL, hog
from tracking_nodes.core.tracking.kernel_filter import KernelFilter
from tracking_nodes.core.tracking.patch import read_patch
from tracking_nodes.core.tracking.scale_filter import ScaleFilter

SMALLEST_SIDE = 4.0

_CONTEXT = 2.1
"""The search window exceeds each of the target's sides by this times their geometric mean."""
_CELLS = 32
"""The side of a square search window, in cells."""
_FAST_SIDES = (8, 10, 12, 16, 18, 20, 24, 30, 32, 36, 40, 48, 50, 54, 60, 64, 72, 80, 96)
_LABEL_WIDTH = 0.1
_RATE = 0.02
_USUAL_RATE = 0.005
_LEAST_USUAL_PEAK = 0.3


class Kcf:
    """Follows one target. Images are 8-bit, grey or BGR."""

    def __init__(self, pixels: Array, box: Box, lost_below: float) -> None:
        self.box = box
        self._lost_below = lost_below
        side = math.sqrt(box.w * box.h)
        width, height = box.w + _CONTEXT * side, box.h + _CONTEXT * side
        cell = math.sqrt(width * height) / _CELLS
        self._cells = (_fast_side(width / cell), _fast_side(height / cell))
        self._cell_per_side = cell / side
        self._position = KernelFilter(self._features(pixels), _LABEL_WIDTH * side / cell)
        self._scale = ScaleFilter(pixels, box)
        self._usual_peak = 0.0
        self._peaks = 0

    def update(self, pixels: Array) -> float:
        """Moves `box` to the target and returns the score, from 0 to 1."""
        peak = self._position.locate(self._position.spectrum(self._features(pixels)))
        score = self._score(peak.height)
        if score < self._lost_below:
            return score

        height, width = pixels.shape[:2]
        x, y = self.box.centre
        x = min(max(x + peak.dx * self._cell, 0), width)
        y = min(max(y + peak.dy * self._cell, 0), height)
        w, h = self.box.w, self.box.h
        sizes = self._scale.sample(pixels, Box.around(x, y, w, h))
        growth = self._scale.growth(sizes)
        allowed = min(max(growth, SMALLEST_SIDE / min(w, h)), max(min(width / w, height / h), 1))
        self.box = Box.around(x, y, w * allowed, h * allowed)

        self._scale.learn(sizes, growth)
        self._position.learn(self._position.spectrum(self._features(pixels)), _RATE)
        self._peaks += 1
        self._usual_peak += max(1 / self._peaks, _USUAL_RATE) * (peak.height - self._usual_peak)
        return score

    def _score(self, peak: float) -> float:
        """The peak against its running mean, since its plain height depends on the target."""
        return min(max(peak / max(self._usual_peak, _LEAST_USUAL_PEAK), 0.0), 1.0)

    @property
    def _cell(self) -> float:
        """A cell's side in image pixels."""
        return self._cell_per_side * math.sqrt(self.box.w * self.box.h)

    def _features(self, pixels: Array) -> Array:
        columns, rows = self._cells
        extent = (columns * self._cell, rows * self._cell)
        patch = read_patch(pixels, self.box.centre, extent, (columns * CELL, rows * CELL))
        return hog(patch[None])[0]


def _fast_side(cells: float) -> int:
    """The nearest length that is even and has only small prime factors."""
    return min(_FAST_SIDES, key=lambda side: abs(side - cells))
