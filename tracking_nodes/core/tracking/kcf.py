"""The `kcf` algorithm: a kernel filter on HOG for position, and a scale filter for size."""

import math
from collections.abc import Callable
from functools import partial

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement, grown
from tracking_nodes.core.tracking.confidence import Confidence
from tracking_nodes.core.tracking.scale_filter import SIZES, ScaleFilter
from tracking_nodes.core.vision.hog import hog
from tracking_nodes.core.vision.kernel_filter import KernelFilter
from tracking_nodes.core.vision.search_window import Peak, Window, peak_of, shifted

_CONTEXT = 1.7
"""Padding, in mean sides of the target. More follows faster motion, but learns background."""
_CELLS = 32
"""HOG cells across the window. More locate the target more finely, and cost their square."""
_OFF_CENTRE = 2.0
"""Cells from which the window is read again round the peak, since its taper dims the target."""
_SIZE_GAIN = 0.7
"""The share of a measured change of size that is applied. Under 1, to damp its noise."""
_RESIZE_EVERY = 2
"""Frames between measurements of the size, which changes far more slowly than the position."""


class Kcf(Algorithm):
    def __init__(self, pixels: Array, box: Box, compressed: bool = False) -> None:
        self._window = window = Window(box, _CONTEXT, _CELLS)
        features, grey = self._read(pixels, box)
        self._position = KernelFilter(window, features, compressed)
        self._scale = ScaleFilter(grey, window.in_patch(), compressed=compressed)
        self._confidence = Confidence(features[:, window.inside[0], window.inside[1]])
        self._frames = 0

    def locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        features, grey = self._read(pixels, near)
        peak, learn_position = self._find(features, grey)
        if math.hypot(peak.dx, peak.dy) > _OFF_CENTRE:
            near = self._window.moved(near, peak.dx, peak.dy)
            features, grey = self._read(pixels, near)
            peak, learn_position = self._find(features, grey)
        box = self._window.moved(near, peak.dx, peak.dy)
        rows, columns = shifted(self._window.inside, features.shape, peak.dx, peak.dy)
        score, learn_score = self._confidence.measure(peak.height, features[:, rows, columns])
        lessons = [learn_position, learn_score]
        if self._frames % _RESIZE_EVERY == 0:
            steps, learn_size = self._scale.measure(grey, self._window.in_patch(peak.dx, peak.dy))
            box = grown(box, math.exp(_SIZE_GAIN * steps * SIZES.log_width), pixels)
            lessons.append(partial(learn_size, steps))

        def learn() -> None:
            for lesson in lessons:
                lesson()
            self._frames += 1

        return BoxMeasurement(box, score, learn)

    def _read(self, pixels: Array, box: Box) -> tuple[Array, Array]:
        patch = self._window.read(pixels, box)
        return hog(patch[None])[:, 0], to_grey(patch)

    def _find(self, features: Array, grey: Array) -> tuple[Peak, Callable[[], None]]:
        """The target's place in the window, and a call that learns it there."""
        sample = self._position.sample(features)
        peak = peak_of(self._position.respond(sample))
        return peak, lambda: self._position.learn(sample, peak.dx, peak.dy)
