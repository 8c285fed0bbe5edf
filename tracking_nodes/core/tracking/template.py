"""Follows a target whose picture has only shifted, at a small share of an algorithm's cost."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.vision.patch import read_patch
from tracking_nodes.core.vision.search_window import peak_of

_SIDE = 16
"""Pixels across the template's mean side. With more, a sub-pixel shift passes for a change."""
_REACH = 4
"""Pixels of the template that are searched each way: a quarter of the target."""
_UNCHANGED = 0.9
"""The similarity from which the picture counts as the same. Less saves time, and drifts more."""
_NOISE = 20.0
"""Squared grey levels, added to both sides of the similarity so that flat pictures are alike."""


class Template:
    def __init__(self, pixels: Array, box: Box) -> None:
        shrink = _SIDE / math.sqrt(box.w * box.h)
        self._size = [min(max(round(side * shrink), 4), 4 * _SIDE) for side in (box.w, box.h)]
        self._grey = self._read(pixels, box, 0)

    def find(self, pixels: Array, near: Box) -> Box | None:
        """None if the picture has changed, or has moved out of reach."""
        dx, dy, similarity = peak_of(
            _similarity(self._read(pixels, near, _REACH), self._grey), True
        )
        if similarity < _UNCHANGED or max(abs(dx), abs(dy)) >= _REACH - 0.5:
            return None
        width, height = self._size
        return Box(near.x + dx * near.w / width, near.y + dy * near.h / height, near.w, near.h)

    def _read(self, pixels: Array, box: Box, margin: int) -> Array:
        width, height = self._size
        size = (width + 2 * margin, height + 2 * margin)
        extent = (box.w * size[0] / width, box.h * size[1] / height)
        return to_grey(read_patch(pixels, box.centre, extent, size)).astype(np.float32)


@kernel
def _similarity(grey: Array, template: Array) -> Array:
    """SSIM's contrast and structure terms, for each place of the template."""
    (rows, columns), width = template.shape, grey.shape[1]
    # At the picture's own line length, each place is one flat loop.
    length = (rows - 1) * width + columns
    inside, centred = np.zeros(length, np.float32), np.zeros(length, np.float32)
    mean = variance = 0.0
    for value in template.ravel():
        mean += value / template.size
    for y in range(rows):
        for x in range(columns):
            inside[y * width + x] = 1 / template.size
            centred[y * width + x] = (template[y, x] - mean) / template.size
            variance += (template[y, x] - mean) ** 2 / template.size
    similarity = np.empty((len(grey) - rows + 1, width - columns + 1), np.float32)
    for y in range(similarity.shape[0]):
        for x in range(similarity.shape[1]):
            values = grey.ravel()[y * width + x :]
            first = second = covariance = np.float32(0)
            for at in range(length):
                first += inside[at] * values[at]
                second += inside[at] * values[at] * values[at]
                covariance += centred[at] * values[at]
            similarity[y, x] = (2 * covariance + _NOISE) / (variance + second - first**2 + _NOISE)
    return similarity
