"""The `stc` algorithm: spatio-temporal context (Zhang et al.), on brightness alone."""

import math
from collections import deque
from itertools import pairwise
from statistics import fmean

import cv2
import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement, grown
from tracking_nodes.core.tracking.confidence import Confidence
from tracking_nodes.core.vision.search_window import Window, peak_of

_CONTEXT = 1.5
"""Padding, in mean sides of the target. With more, still background holds the box back."""
_CELLS = 32
"""Across the window, at two pixels each. More locate more finely, and cost their square."""
_ALPHA = 0.06
"""The wanted confidence is exp(-distance / alpha), in mean sides of the target."""
_FOCUS = 0.75
"""The width of the context prior's Gaussian weight, in the same unit."""
_RIDGE = 0.05
"""Regularises the deconvolution. Less amplifies noise; more blurs the peak."""
_RATE = 0.075
"""The learning rate per frame: the paper's rho."""
_SCALE_EVERY = 5
"""Frames over which the change of scale is averaged: the paper's n."""
_SCALE_RATE = 0.25
"""The gain of the scale's low-pass filter: the paper's lambda."""
_LEAST_PEAK = 0.1
"""A floor on the usual peak, which is 1 for a perfect match, so that a weak one is never normal."""


class ContextFilter:
    """Works on a window's grey patch at two pixels a cell."""

    def __init__(self, window: Window, grey: Array) -> None:
        distances = window.distances(2)
        hamming = np.outer(*map(np.hamming, grey.shape)).astype(np.float32)
        self._weight = hamming * fft.fftshift(np.exp(-0.5 * (distances / _FOCUS) ** 2))
        self._wanted = fft.rfft2(np.exp(-distances / _ALPHA))
        self._window = window
        self._model = self._fit(self.prior(grey))

    def prior(self, grey: Array) -> Array:
        """The spectrum of the context prior."""
        mean, deviation = (float(one[0, 0]) for one in cv2.meanStdDev(grey))
        return fft.rfft2((grey.astype(np.float32) - mean) * (self._weight / (deviation + 1)))

    def respond(self, prior: Array) -> Array:
        """The confidence for each cyclic shift."""
        return fft.irfft2(self._model * prior)

    def learn(self, prior: Array, dx: float = 0.0, dy: float = 0.0) -> None:
        """The target is `dx` and `dy` cells from the centre."""
        centred = prior * self._window.centring(dx, dy, 2) if dx or dy else prior
        self._model += _RATE * (self._fit(centred) - self._model)

    def _fit(self, prior: Array) -> Array:
        """The quotient of the spectra, damped where the prior has next to nothing."""
        return self._wanted * prior.conj() / (abs(prior) ** 2 + _RIDGE * self._weight.size**0.5)


class Stc(Algorithm):
    def __init__(self, pixels: Array, box: Box) -> None:
        self._window = Window(box, _CONTEXT, _CELLS)
        grey = self._read(pixels, box)
        self._filter = ContextFilter(self._window, grey)
        self._confidence = Confidence(self._inside(grey), _LEAST_PEAK)
        self._peaks: deque[float] = deque(maxlen=_SCALE_EVERY + 1)
        self._growth = 1.0
        self._frames = 0

    def locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        peak = peak_of(self._filter.respond(self._filter.prior(self._read(pixels, near))))
        box = self._window.moved(near, peak.dx / 2, peak.dy / 2)
        if self._frames % _SCALE_EVERY == 0:
            box = grown(box, self._growth, pixels)
        grey = self._read(pixels, box)
        score, learn_score = self._confidence.measure(peak.height, self._inside(grey))

        def learn() -> None:
            self._filter.learn(self._filter.prior(grey))
            learn_score()
            self._peaks.append(max(peak.height, 0.01))
            self._frames += 1
            if self._frames % _SCALE_EVERY == 0:
                growth = fmean(math.sqrt(new / old) for old, new in pairwise(self._peaks))
                self._growth += _SCALE_RATE * (growth - self._growth)

        return BoxMeasurement(box, score, learn)

    def _read(self, pixels: Array, box: Box) -> Array:
        return to_grey(self._window.read(pixels, box, 2))

    def _inside(self, grey: Array) -> Array:
        rows, columns = (slice(2 * part.start, 2 * part.stop) for part in self._window.inside)
        return grey[None, rows, columns].astype(np.float32)
