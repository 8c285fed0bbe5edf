"""The `kcf` algorithm: a kernel filter on HOG for position, and a scale filter for size."""

import math

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.confidence import Confidence, look_of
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
_FOLLOW = 0.5
"""A lost target is still followed down to this share of the score at which it is lost."""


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
        self._inside = tuple(
            _middle(cells, length / cell)
            for cells, length in zip(self._cells, box[2:], strict=True)
        )
        features = self._features(pixels, box)
        self._position = KernelFilter(features, _LABEL_WIDTH * side / cell)
        self._scale = ScaleFilter(pixels, box)
        self._confidence = Confidence(self._look(features))

    def update(self, pixels: Array) -> float:
        """Moves `box` to the target and returns the score. Nothing is learned while lost."""
        height, width = pixels.shape[:2]
        (x, y), w, h = self.box.centre, self.box.w, self.box.h
        peak = self._position.locate(self._features(pixels, self.box))
        x = min(max(x + peak.dx * self._cell(self.box), 0), width)
        y = min(max(y + peak.dy * self._cell(self.box), 0), height)

        sizes = self._scale.sample(pixels, Box.around(x, y, w, h))
        growth = self._scale.growth(sizes)
        allowed = min(max(growth, SMALLEST_SIDE / min(w, h)), max(min(width / w, height / h), 1))
        found = Box.around(x, y, w * allowed, h * allowed)

        features = self._features(pixels, found)
        look = self._look(features)
        score = self._confidence.score(peak.height, look)
        if score >= self._lost_below:
            self.box = found
            self._position.learn(features, _RATE)
            self._scale.learn(sizes, growth)
            self._confidence.learn(peak.height, look)
        elif score >= _FOLLOW * self._lost_below:
            self.box = Box.around(x, y, w, h)
        return score

    def _cell(self, box: Box) -> float:
        """A cell's side in image pixels."""
        return self._cell_per_side * math.sqrt(box.w * box.h)

    def _features(self, pixels: Array, box: Box) -> Array:
        columns, rows = self._cells
        extent = (columns * self._cell(box), rows * self._cell(box))
        return hog(read_patch(pixels, box.centre, extent, (columns * CELL, rows * CELL))[None])[0]

    def _look(self, features: Array) -> Array:
        return look_of(features[:, self._inside[1], self._inside[0]])


def _middle(cells: int, length: float) -> slice:
    half = min(max(round(length / 2), 1), cells // 2)
    return slice(cells // 2 - half, cells // 2 + half)


def _fast_side(cells: float) -> int:
    """The nearest length that is even and has only small prime factors."""
    return min(_FAST_SIDES, key=lambda side: abs(side - cells))
