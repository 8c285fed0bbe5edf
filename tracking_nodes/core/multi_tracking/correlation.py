"""A correlation filter for each track, which finds it in the images between detections.

Filters learn only where the detector has seen their object, so they cannot drift for long.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.multi_tracking import kalman
from tracking_nodes.core.vision.hog import hog
from tracking_nodes.core.vision.kernel_filter import KernelFilter
from tracking_nodes.core.vision.search_window import Window, peak_of

_CONTEXT = 0.6
"""Padding, in mean sides. It is small, because the search begins at a prediction."""
_CELLS = 18
"""HOG cells across the window. Their square is the cost of each track."""
_MEMORY = 1.5
"""Seconds in which a filter forgets. Less follows a turn sooner, but learns an occluder."""
_LEAST_PEAK = 0.25
"""A lower response is of an occluder or of background."""
_NOISE = 0.01
"""Sides: the sigma of the centre at a response of 1. It grows as the response falls."""
_FOLLOW_MISSED = 0.4
"""Seconds for which a track that the detector misses is still sought."""


class CorrelationFilters:
    def __init__(self) -> None:
        self._filters: dict[int, tuple[Window, KernelFilter]] = {}

    def follow(self, tracks: Array, pixels: Array) -> None:
        """Corrects the centre of each predicted track that its filter finds."""
        rows, measured = [], []
        sought = (tracks["misses"] == 0) | (tracks["unseen"] < _FOLLOW_MISSED)
        keys, boxes = tracks["key"].tolist(), kalman.boxes_of(tracks).tolist()
        for row in np.flatnonzero(sought).tolist():
            if keys[row] not in self._filters:
                continue
            (window, learned), box = self._filters[keys[row]], Box(*boxes[row])
            peak = peak_of(learned.respond(learned.sample(_features(window, pixels, box))))
            if peak.height >= _LEAST_PEAK:
                variance = (_NOISE / peak.height**2) ** 2 * box.w * box.h
                rows.append(row)
                measured.append((window.moved(box, peak.dx, peak.dy).centre, (variance, variance)))
        if rows:
            tracks["followed"][rows] = True
            kalman.correct(tracks, np.array(rows), np.array(measured))

    def learn(self, key: int, pixels: Array, box: Box, seconds: float) -> None:
        """The view stands for so many seconds."""
        if key in self._filters:
            window, learned = self._filters[key]
            sample = learned.sample(_features(window, pixels, box))
            learned.learn(sample, rate=1 - math.exp(-seconds / _MEMORY))
        else:
            window = Window(box, _CONTEXT, _CELLS)
            self._filters[key] = window, KernelFilter(window, _features(window, pixels, box))

    def keep(self, keys: list[int]) -> None:
        self._filters = {key: self._filters[key] for key in keys if key in self._filters}


def _features(window: Window, pixels: Array, box: Box) -> Array:
    return hog(window.read(pixels, box)[None])[:, 0]
