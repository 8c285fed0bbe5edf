"""How much each place looks like the target by colour alone (Bertinetto et al., Staple)."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.tracking.features import BINS
from tracking_nodes.core.vision.search_window import Area, Window, middle, shifted

_RATE = 0.04
"""The histograms' learning rate per frame, as in Staple."""
_CORE = 0.8
"""The share of the box's width and height that is taken to be all target."""
_SURROUND = 1.2
"""The background reaches this many mean sides beyond the target's width and height."""
_TENT = 0
_UNSEEN = 1e-5
"""Added to a colour's share of the background, so that one never seen is not the target's."""
_MOST_UNIT = 1e6
"""The histograms are scaled back from here, long before float32 would overflow."""

_Edges = tuple[int, int, int, int]
"""Top, bottom, left and right."""


class ColourCue:
    """Histograms of the target and of what surrounds it.

    `bins` are a window's, from `describe`, and `dx` and `dy` say where in them the target is.
    """

    def __init__(self, window: Window, bins: Array) -> None:
        width, height = (2 * cells for cells in window.target)
        margin = _SURROUND * (width * height) ** 0.5
        rows, columns = bins.shape
        self._core = (middle(rows, _CORE * height), middle(columns, _CORE * width))
        self._outer = (middle(rows, height + margin), middle(columns, width + margin))
        self._box = (middle(rows, height), middle(columns, width))
        self._histograms = np.zeros((BINS, 2), np.float32)
        """Of the target and of the background, both times `_unit`."""
        self._unit = 1.0
        self._count(bins, 0, 0, 1.0)

    def likelihood(self, bins: Array) -> Array:
        return _likelihood(self._histograms, bins, np.float32(_UNSEEN * self._unit))

    def respond(self, likelihood: Array) -> Array:
        """The mean likelihood under the target, for each place of its centre."""
        rows, columns = likelihood[self._core].shape
        if _TENT:
            size = (round(_TENT * columns) | 1, round(_TENT * rows) | 1)
            return cv2.blur(cv2.blur(likelihood, size), size)
        return cv2.blur(likelihood, (columns, rows))

    def contrast(self, likelihood: Array, dx: float, dy: float) -> float:
        """The mean likelihood in the target, less that round it."""
        core, box, outer = (likelihood[area] for area in self._areas(likelihood, dx, dy))
        around = (cv2.sumElems(outer)[0] - cv2.sumElems(box)[0]) / max(outer.size - box.size, 1)
        return cv2.sumElems(core)[0] / core.size - around

    def learn(self, bins: Array, dx: float, dy: float, trust: float) -> None:
        """New counts weigh more and more, which spares fading every bin in every frame."""
        self._unit /= 1 - trust * _RATE
        if self._unit > _MOST_UNIT:
            self._histograms /= self._unit
            self._histograms[self._histograms < _UNSEEN**2] = 0
            self._unit = 1.0
        self._count(bins, dx, dy, trust * _RATE * self._unit)

    def _count(self, bins: Array, dx: float, dy: float, weight: float) -> None:
        core, box, outer = (
            (rows.start, rows.stop, columns.start, columns.stop)
            for rows, columns in self._areas(bins, dx, dy)
        )
        _count(self._histograms, bins, core, (0, 0, 0, 0), 0, weight)
        _count(self._histograms, bins, outer, box, 1, weight)

    def _areas(self, values: Array, dx: float, dy: float) -> list[Area]:
        return [
            shifted(area, values.shape, dx, dy) for area in (self._core, self._box, self._outer)
        ]


@kernel
def _likelihood(histograms: Array, bins: Array, unseen: np.float32) -> Array:
    likelihood = np.empty(bins.shape, np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            target, background = histograms[bins[y, x], 0], histograms[bins[y, x], 1]
            likelihood[y, x] = target / (target + background + unseen)
    return likelihood


@kernel
def _count(
    histograms: Array, bins: Array, area: _Edges, hole: _Edges, which: int, weight: float
) -> None:
    """Shares `weight` among the pixels of `area` that are not in `hole`."""
    pixels = (area[1] - area[0]) * (area[3] - area[2]) - (hole[1] - hole[0]) * (hole[3] - hole[2])
    share = np.float32(weight / max(pixels, 1))
    for y in range(area[0], area[1]):
        for x in range(area[2], area[3]):
            if not (hole[0] <= y < hole[1] and hole[2] <= x < hole[3]):
                histograms[bins[y, x], which] += share
