"""How much each place looks like the target by colour alone (Bertinetto et al., Staple)."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.tracking.features import BINS
from tracking_nodes.core.vision.search_window import Window, middle

_RATE = 0.04
"""The histograms' learning rate per frame, as in Staple."""
_CORE = 0.8
"""The share of the box's width and height that is taken to be all target."""
_SURROUND = 1.2
"""The background reaches this many mean sides beyond the target's width and height."""
_UNSEEN = 1e-5
"""Added to a colour's share of the background, so that one never seen is not the target's."""
_MOST_UNIT = 1e6
"""The histograms are scaled back from here, long before float32 would overflow."""
_BLOB_REACH = 1 / 3
"""Of the box's width and height: how far beyond each edge the target's colours are gathered."""


class Blob(NamedTuple):
    """The pixels in and near a box that are likelier target than not, against the first box's."""

    dx: float
    dy: float
    """From the box's centre to where their centroid puts it, in pixels of the bins."""
    log_area: float
    """Over 0 if they fill more than they did, so that the box is too small."""


class ColourCue:
    """Histograms of the target and of what surrounds it.

    `bins` are a window's, from `describe`, and `dx` and `dy` say where in them the target is.
    """

    def __init__(self, window: Window, bins: Array) -> None:
        width, height = (2 * cells for cells in window.target)
        margin = _SURROUND * (width * height) ** 0.5
        rows, columns = bins.shape
        sizes = (
            (_CORE * height, _CORE * width),
            (height, width),
            (height + margin, width + margin),
        )
        areas = [(middle(rows, down), middle(columns, across)) for down, across in sizes]
        self._areas = np.array([(y.start, y.stop, x.start, x.stop) for y, x in areas])
        """Top, bottom, left and right of the core, the box and the surround."""
        self._core_size = bins[areas[0]].shape[::-1]
        self._histograms = np.zeros((BINS, 2), np.float32)
        """Of the target and of the background, both times `_unit`."""
        self._unit = 1.0
        _count(self._histograms, bins, self._areas, 0, 0, 1.0)
        self._first_blob = _blob(self.likelihood(bins), self._areas[1], 0, 0)

    def likelihood(self, bins: Array) -> Array:
        return _likelihood(self._histograms, bins, np.float32(_UNSEEN * self._unit))

    def respond(self, likelihood: Array) -> Array:
        """The mean likelihood under the target, for each place of its centre."""
        return cv2.blur(likelihood, self._core_size)

    def contrast(self, likelihood: Array, dx: float, dy: float) -> float:
        """The mean likelihood in the target, less that round it."""
        return _contrast(likelihood, self._areas, round(dx), round(dy))

    def blob(self, likelihood: Array, dx: float, dy: float) -> Blob:
        x, y, area = _blob(likelihood, self._areas[1], round(dx), round(dy))
        first_x, first_y, first_area = self._first_blob
        return Blob(x - first_x - dx, y - first_y - dy, math.log(area / first_area))

    def learn(self, bins: Array, dx: float, dy: float, trust: float) -> None:
        """New counts weigh more and more, which spares fading every bin in every frame."""
        self._unit /= 1 - trust * _RATE
        if self._unit > _MOST_UNIT:
            self._histograms /= self._unit
            self._histograms[self._histograms < _UNSEEN**2] = 0
            self._unit = 1.0
        weight = trust * _RATE * self._unit
        _count(self._histograms, bins, self._areas, round(dx), round(dy), weight)


@kernel
def _likelihood(histograms: Array, bins: Array, unseen: np.float32) -> Array:
    likelihood = np.empty(bins.shape, np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            target, background = histograms[bins[y, x], 0], histograms[bins[y, x], 1]
            likelihood[y, x] = target / (target + background + unseen)
    return likelihood


@kernel
def _contrast(likelihood: Array, areas: Array, dx: int, dy: int) -> float:
    sums = np.zeros(3)
    for index in range(3):
        top, bottom, left, right = _shifted(areas[index], likelihood.shape, dx, dy)
        for y in range(top, bottom):
            for x in range(left, right):
                sums[index] += likelihood[y, x]
    core, around = _pixels(areas)
    return sums[0] / core - (sums[2] - sums[1]) / around


@kernel
def _blob(likelihood: Array, box: Array, dx: int, dy: int) -> tuple[float, float, float]:
    """The centroid and the sum of the likelihood's excess over a half.

    One more pixel, at the box's centre, stands in if there is none.
    """
    top, bottom, left, right = _shifted(box, likelihood.shape, dx, dy)
    down, across = int(_BLOB_REACH * (bottom - top)), int(_BLOB_REACH * (right - left))
    total, sum_x, sum_y = 1.0, (left + right - 1) / 2, (top + bottom - 1) / 2
    for y in range(max(top - down, 0), min(bottom + down, likelihood.shape[0])):
        for x in range(max(left - across, 0), min(right + across, likelihood.shape[1])):
            excess = max(likelihood[y, x] - 0.5, 0.0)
            total, sum_x, sum_y = total + excess, sum_x + excess * x, sum_y + excess * y
    return sum_x / total, sum_y / total, total


@kernel
def _count(histograms: Array, bins: Array, areas: Array, dx: int, dy: int, weight: float) -> None:
    """Shares `weight` among the pixels of the core, and again among those round the box."""
    core, around = _pixels(areas)
    top, bottom, left, right = _shifted(areas[0], bins.shape, dx, dy)
    for y in range(top, bottom):
        for x in range(left, right):
            histograms[bins[y, x], 0] += np.float32(weight / core)
    box = _shifted(areas[1], bins.shape, dx, dy)
    top, bottom, left, right = _shifted(areas[2], bins.shape, dx, dy)
    for y in range(top, bottom):
        for x in range(left, right):
            if not (box[0] <= y < box[1] and box[2] <= x < box[3]):
                histograms[bins[y, x], 1] += np.float32(weight / around)


@kernel
def _shifted(area: Array, shape: tuple[int, ...], dx: int, dy: int) -> tuple[int, int, int, int]:
    """As far as the window allows."""
    dy, dx = min(max(dy, -area[0]), shape[0] - area[1]), min(max(dx, -area[2]), shape[1] - area[3])
    return area[0] + dy, area[1] + dy, area[2] + dx, area[3] + dx


@kernel
def _pixels(areas: Array) -> tuple[int, int]:
    """In the core, and round the box."""
    core, box, outer = [(area[1] - area[0]) * (area[3] - area[2]) for area in areas]
    return core, max(outer - box, 1)
