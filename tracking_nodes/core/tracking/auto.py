"""The `auto` algorithm: a regularised filter and a colour cue, with size and aspect."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement, grown
from tracking_nodes.core.tracking.colour_cue import ColourCue
from tracking_nodes.core.tracking.confidence import Look, Usual, apce, pattern_of
from tracking_nodes.core.tracking.features import GRADIENTS, describe
from tracking_nodes.core.tracking.regularised_filter import RegularisedFilter
from tracking_nodes.core.tracking.scale_filter import SIZES, ScaleFilter, Steps
from tracking_nodes.core.vision.search_window import Window, peak_of, shifted

_CONTEXT = 3.0
"""Padding, in mean sides of the target. More follows faster motion, at a coarser grid."""
_CELLS = 36
"""HOG cells across the window. More locate the target more finely, and cost their square."""
_COLOUR = 0.33
"""The colour cue's share of the response."""
_ENERGIES = (4.3, 0.14, 0.56)
"""Gradients, brightness and colours are each scaled to this mean energy a cell."""

_PRIOR = 0.5
"""The share of the response that fades with distance from the prediction, against look-alikes."""
_OFF_CENTRE = 3.0
"""Cells from which the window is read again round the peak, since its taper dims the target."""

_ASPECTS = Steps(9, 0.05, -0.05)
"""Nine aspects: the width grows, and the height shrinks, by 5% from one to the next."""
_SIZE_GAIN = 0.6
"""The share of a measured change of size that is applied. Under 1, to damp its noise."""
_ASPECT_GAIN = 0.7
"""The share of a measured change of aspect that is applied. Under 1, to damp its noise."""
_ASPECT_RETURN = 0.02
"""The pull back to the first box's aspect."""
_MOST_CHANGE = 0.05
"""Of log size or aspect in a frame. More follows a zoom sooner, but lets one bad frame deform."""
_RESHAPE_FROM = 0.3
"""The score under which size and aspect are frozen, so that the box does not fit an occluder."""

_DISTINCT = (0.4, 0.6)
"""The colour contrasts at which the blob of the target's colours counts not at all, and fully."""
_BLOB_PULL = 0.25
"""The share of the way to the blob's centre that the box goes. More suits only plain targets."""
_BLOB_GAIN = 0.15
"""Log size a frame, for a unit of the blob's log area. Slow, since an occluder shrinks it too."""
_BLOB_SLACK = (-0.17, 0.07)
"""Its log areas while the size is right. They lean low, as the first box fits its colours best."""
_BLOB_MOST = 0.3
"""Of the log area beyond those. A cap, since a change of light can empty the blob."""
_RIGID = (0.5, 0.38)
"""The usual peaks at which the blob begins to correct the size, and does fully. A higher peak
means a rigid target, whose size the scale filter measures better."""

_EXPECTED = (0.4, 20.0, 0.5, 0.3)
"""The measures: the filter's peak, its APCE, the look and the colour contrast."""
_POWERS = ((0.3, 0.2, 0.3, 0.2), (0.12, 0.13, 0.12, 0.55))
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
        patch = window.read(pixels, box)
        features, bins = describe(patch)
        self._filter = RegularisedFilter(window, self._spectrum(features))
        self._colour = ColourCue(window, bins)
        self._prior = 1 - _PRIOR + _PRIOR * np.exp(-0.5 * fft.fftshift(window.distances(2)) ** 2)
        self._size = ScaleFilter(to_grey(patch), window.in_patch(), SIZES)
        self._aspect = ScaleFilter(to_grey(patch), window.in_patch(), _ASPECTS)
        self._first_aspect = box.w / box.h
        self._look = Look(pattern_of(features[:, window.inside[0], window.inside[1]]))
        self._usual = Usual(_EXPECTED, _USUAL_RATE)
        self._frames = 0

    def locate(self, pixels: Array, near: Box, again: bool = True) -> BoxMeasurement:
        """`again` allows a second reading, round a peak that is far from `near`."""
        window = self._window
        patch = window.read(pixels, near)
        features, bins = describe(patch)
        spectrum = self._spectrum(features)
        response, likelihood = self._filter.respond(spectrum), self._colour.likelihood(bins)
        # Both are sampled every half cell.
        mixed = cv2.addWeighted(response, 1 - _COLOUR, self._colour.respond(likelihood), _COLOUR, 0)
        dx, dy, _ = peak_of(mixed * self._prior, centred=True)
        if again and math.hypot(dx, dy) / 2 > _OFF_CENTRE:
            return self.locate(pixels, window.moved(near, dx / 2, dy / 2), again=False)

        row, column = (round(dy) + window.rows), (round(dx) + window.columns)
        peak = float(response[row % len(response), column % response.shape[1]])
        contrast = self._colour.contrast(likelihood, dx, dy) + 0.1
        # The filter learns from its own boxes, so it cannot undo a drift. The colours' outline can.
        blob = self._colour.blob(likelihood, dx, dy)
        distinct = _ramp(min(contrast, self._usual.means[-1]), *_DISTINCT)
        dx, dy = dx + _BLOB_PULL * distinct * blob.dx, dy + _BLOB_PULL * distinct * blob.dy
        rows, columns = shifted(window.inside, features.shape, dx / 2, dy / 2)
        pattern = pattern_of(features[:, rows, columns])
        measures = (peak, apce(response, peak), self._look.likeness(pattern), contrast)
        ratios = self._usual.ratios(measures)
        score = _score(ratios, self._usual.means[-1])
        box, in_patch = window.moved(near, dx / 2, dy / 2), window.in_patch(dx / 2, dy / 2)
        box, lessons = self._reshape(pixels, box, to_grey(patch), in_patch, score)
        box = grown(box, self._blob_growth(blob.log_area) ** (distinct * score**2), pixels)

        def learn() -> None:
            # An uncertain frame counts for less, or a slow occluder would become the target.
            trust = score * min(max(ratios[0] / _GATES[0], ratios[1] / _GATES[1]), 1) ** 2
            self._filter.learn(spectrum, dx / 2, dy / 2, score)
            self._colour.learn(bins, dx, dy, trust)
            self._look.learn(pattern, trust * _LOOK_RATE)
            self._usual.learn(measures, trust)
            for lesson in lessons:
                lesson()
            self._frames += 1

        return BoxMeasurement(box, score, learn)

    def _spectrum(self, features: Array) -> Array:
        tapered = np.empty_like(features)
        _taper(
            features.reshape(len(features), -1),
            self._window.taper.ravel(),
            tapered.reshape(len(features), -1),
        )
        return fft.rfft2(tapered)

    def _blob_growth(self, log_area: float) -> float:
        excess = log_area - min(max(log_area, _BLOB_SLACK[0]), _BLOB_SLACK[1])
        excess = min(max(excess, -_BLOB_MOST), _BLOB_MOST)
        return math.exp(_BLOB_GAIN * _ramp(self._usual.means[0], *_RIGID) * excess)

    def _reshape(
        self, pixels: Array, box: Box, grey: Array, in_patch: Box, score: float
    ) -> tuple[Box, list[Callable[[], None]]]:
        """The box changes less when the score is low, and its aspect only every other frame."""
        if score < _RESHAPE_FROM:
            return box, []
        most = _MOST_CHANGE * score**2
        steps, learn = self._size.measure(grey, in_patch)
        lessons: list[Callable[[], None]] = [partial(learn, steps)]
        box = grown(
            box, math.exp(min(max(_SIZE_GAIN * steps * SIZES.log_width, -most), most)), pixels
        )
        if self._frames % 2 == 0 or min(box.w, box.h) < 1.5 * SMALLEST_SIDE:
            return box, lessons
        steps, learn = self._aspect.measure(grey, in_patch)
        lessons.append(partial(learn, steps))
        seen = steps * _ASPECTS.log_width * _ASPECT_GAIN * score**2
        stretch = math.exp(min(max(seen, -most), most))
        stretch *= (self._first_aspect * box.h / box.w) ** _ASPECT_RETURN
        return Box.around(*box.centre, box.w * stretch, box.h / stretch), lessons


@kernel
def _taper(features: Array, taper: Array, tapered: Array) -> None:
    """Also scales each kind of feature to its share of `_ENERGIES`."""
    firsts = (0, GRADIENTS, GRADIENTS + 1, len(features))
    for kind in range(len(_ENERGIES)):
        energy = np.float32(0)
        for channel in range(firsts[kind], firsts[kind + 1]):
            values, out = features[channel], tapered[channel]
            for at in range(len(taper)):
                out[at] = values[at] * taper[at]
                energy += out[at] * out[at]
        gain = np.float32(np.sqrt(_ENERGIES[kind] / (energy / len(taper) + 1e-4)))
        for channel in range(firsts[kind], firsts[kind + 1]):
            out = tapered[channel]
            for at in range(len(taper)):
                out[at] *= gain


def _ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0), 1)


def _score(ratios: Sequence[float], contrast: float) -> float:
    """A strong peak and look are enough alone, since a change of light upsets the colours."""
    high = _ramp(contrast, *_CONTRASTS)
    together = math.prod(
        min(ratio, _MOST_RATIO) ** (dull + high * (vivid - dull))
        for ratio, dull, vivid in zip(ratios, *_POWERS, strict=True)
    )
    return min(max(together, min(ratios[0], ratios[2])), 1.0)
