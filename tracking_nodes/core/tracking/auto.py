"""The `auto` algorithm: a regularised filter and a colour cue, with size and aspect."""

import math
from collections.abc import Callable

import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement, grown
from tracking_nodes.core.tracking.colour_cue import ColourCue
from tracking_nodes.core.tracking.confidence import Look, Usual, apce
from tracking_nodes.core.tracking.features import GRADIENTS, bgr_bins, describe
from tracking_nodes.core.tracking.regularised_filter import RegularisedFilter
from tracking_nodes.core.tracking.scale_filter import SIZES, ScaleFilter, Steps
from tracking_nodes.core.vision.search_window import Window, peak_of, shifted

_CONTEXT = 3.0
"""Padding, in mean sides of the target. More follows faster motion, at a coarser grid."""
_CELLS = 36
"""HOG cells across the window. More locate the target more finely, and cost their square."""
_COLOUR = 0.33
"""The colour cue's share of the response."""
_ENERGIES = ((slice(GRADIENTS), 4.3), (GRADIENTS, 0.14), (slice(GRADIENTS + 1, None), 0.56))
"""Gradients, brightness and colours are each scaled to this mean energy a cell."""

_ASPECTS = Steps(11, 1.05, -1)
"""Eleven aspects: the width grows, and the height shrinks, by 5% from one to the next."""
_ASPECT_GAIN = 0.7
"""The share of a measured change of aspect that is applied. Under 1, to damp its noise."""
_ASPECT_RETURN = 0.02
"""The pull back to the first box's aspect."""
_MOST_CHANGE = 0.05
"""Of log size or aspect in a frame. More follows a zoom sooner, but lets one bad frame deform."""
_RESHAPE_FROM = 0.3
"""The score under which size and aspect are frozen, so that the box does not fit an occluder."""

_EXPECTED = (0.4, 20.0, 0.5, 0.3)
"""The measures: the filter's peak, its APCE, the look and the colour contrast."""
_POWERS = np.array([(0.3, 0.2, 0.3, 0.2), (0.12, 0.13, 0.12, 0.55)])
"""Exponents of the measures in the score: for a target of low colour contrast, and of high."""
_CONTRASTS = (0.2, 0.5)
"""The usual colour contrasts at which the two rows of `_POWERS` apply in full."""
_GATES = (0.8, 0.6)
"""With peak and APCE under these shares of the usual, the colours, look and means learn less."""
_MOST_RATIO = 1.2
"""Of a measure to its usual value. A cap, so that one high measure cannot hide a low one."""
_USUAL_RATE = 0.01
"""Per frame, of the measures' means. Slow, so that an occlusion does not become usual."""
_LOOK_RATE = 0.04
"""Per frame, of the appearance template. More follows a turn, but learns an occluder sooner."""


class Auto(Algorithm):
    PREDICTS = True

    def __init__(self, pixels: Array, box: Box) -> None:
        self._window = window = Window(box, _CONTEXT, _CELLS)
        bins, features = self._read(pixels, box)
        self._filter = RegularisedFilter(window, self._spectrum(features))
        self._colour = ColourCue(window, bins)
        self._size = ScaleFilter(pixels, box, SIZES)
        self._aspect = ScaleFilter(pixels, box, _ASPECTS)
        self._first_aspect = box.w / box.h
        self._look = Look(features[:, window.inside[0], window.inside[1]])
        self._usual = Usual(_EXPECTED, _USUAL_RATE)
        self._frames = 0

    def locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        bins, features = self._read(pixels, near)
        spectrum = self._spectrum(features)
        response, likelihood = self._filter.respond(spectrum), self._colour.likelihood(bins)
        # Both are sampled every half cell.
        dx, dy, _ = peak_of((1 - _COLOUR) * response + _COLOUR * self._colour.respond(likelihood))
        rows, columns = shifted(self._window.inside, features.shape, dx / 2, dy / 2)
        inside = features[:, rows, columns]
        peak = float(response[round(dy), round(dx)])
        measures = (
            peak,
            apce(response, peak),
            self._look.likeness(inside),
            self._colour.contrast(likelihood, dx, dy) + 0.1,
        )
        ratios = self._usual.ratios(measures)
        score = _score(ratios, self._usual.means[-1])
        box, learn_shape = self._reshape(pixels, self._window.moved(near, dx / 2, dy / 2), score)

        def learn() -> None:
            # An uncertain frame counts for less, or a slow occluder would become the target.
            trust = score * min(float((ratios[:2] / _GATES).max()), 1) ** 2
            self._filter.learn(spectrum, dx / 2, dy / 2, score)
            self._colour.learn(bins, dx, dy, trust)
            self._look.learn(inside, trust * _LOOK_RATE)
            self._usual.learn(measures, trust)
            learn_shape()
            self._frames += 1

        return BoxMeasurement(box, score, learn)

    def _read(self, pixels: Array, box: Box) -> tuple[Array, Array]:
        patch = self._window.read(pixels, box)
        bins = bgr_bins(patch)
        return bins, describe(patch, bins)

    def _spectrum(self, features: Array) -> Array:
        tapered = features * self._window.taper
        for channels, wanted in _ENERGIES:
            energy = float(np.vdot(tapered[channels], tapered[channels])) / self._window.taper.size
            tapered[channels] *= math.sqrt(wanted / (energy + 1e-4))
        return fft.rfft2(tapered)

    def _reshape(self, pixels: Array, box: Box, score: float) -> tuple[Box, Callable[[], None]]:
        """The box changes less when the score is low, and its aspect only every other frame."""
        if score < _RESHAPE_FROM:
            return box, lambda: None
        most = math.exp(_MOST_CHANGE * score**2)
        growth, learn_size = self._size.measure(pixels, box)
        sized = grown(box, min(max(growth, 1 / most), most), pixels)
        if self._frames % 2 == 0 or min(sized.w, sized.h) < 1.5 * SMALLEST_SIDE:
            return sized, lambda: learn_size(growth)
        seen, learn_aspect = self._aspect.measure(pixels, box)
        stretch = min(max(seen ** (_ASPECT_GAIN * score**2), 1 / most), most)
        stretch *= (self._first_aspect * box.h / box.w) ** _ASPECT_RETURN

        def learn() -> None:
            learn_size(growth)
            learn_aspect(seen)

        return Box.around(*box.centre, sized.w * stretch, sized.h / stretch), learn


def _score(ratios: Array, contrast: float) -> float:
    """A strong peak and look are enough alone, since a change of light upsets the colours."""
    powers = _POWERS[0] + np.interp(contrast, _CONTRASTS, (0, 1)) * (_POWERS[1] - _POWERS[0])
    together = np.prod(np.minimum(ratios, _MOST_RATIO) ** powers)
    return float(min(max(together, min(ratios[0], ratios[2])), 1))
