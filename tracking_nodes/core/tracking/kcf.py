"""The `kcf` algorithm: a kernel filter on HOG for position, and a scale filter for size."""

from collections.abc import Callable

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement, grown
from tracking_nodes.core.tracking.confidence import Confidence
from tracking_nodes.core.tracking.scale_filter import ScaleFilter
from tracking_nodes.core.vision.hog import hog
from tracking_nodes.core.vision.kernel_filter import KernelFilter
from tracking_nodes.core.vision.search_window import Window, peak_of

_CONTEXT = 2.1
"""Padding, in mean sides of the target. More follows faster motion, but learns background."""
_CELLS = 32
"""HOG cells across the window. More locate the target more finely, and cost their square."""


class Kcf(Algorithm):
    def __init__(self, pixels: Array, box: Box, compressed: bool = False) -> None:
        self._window = Window(box, _CONTEXT, _CELLS)
        features = hog(self._window.read(pixels, box)[None])[0]
        self._position = KernelFilter(self._window, features, compressed)
        self._scale = ScaleFilter(pixels, box, compressed=compressed)
        self._confidence = Confidence(self._inside(features))

    def locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        response = self._respond(self._window.read(pixels, near))
        peak = peak_of(response)
        moved = self._window.moved(near, peak.dx, peak.dy)
        growth, learn_size = self._scale.measure(pixels, moved)
        box = grown(moved, growth, pixels)
        patch = self._window.read(pixels, box)
        features = hog(patch[None])[0]
        score = self._confidence.score(peak.height, self._inside(features))

        def learn() -> None:
            self._confidence.learn(peak.height, self._inside(features), score)
            self._learn(response, patch, features, lambda: learn_size(growth))

        return BoxMeasurement(box, score, learn)

    def _respond(self, patch: Array) -> Array:
        return self._position.respond(hog(patch[None])[0])

    def _learn(
        self, response: Array, patch: Array, features: Array, learn_size: Callable[[], None]
    ) -> None:
        self._position.learn(features)
        learn_size()

    def _inside(self, features: Array) -> Array:
        rows, columns = self._window.inside
        return features[:, rows, columns]
