"""Kernel ridge regression over all cyclic shifts of a patch (Henriques et al., KCF)."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.vision.fourier import Fourier
from tracking_nodes.core.vision.hog import CHANNELS
from tracking_nodes.core.vision.search_window import Window

_KERNEL_WIDTH = 0.5
"""The Gaussian kernel's sigma in feature space: the paper's value for HOG."""
_RIDGE = 1e-4
"""The regularisation, lambda, as in the paper."""
_LABEL_WIDTH = 0.1
"""The sigma of the wanted response, in mean sides of the target, as in the paper."""
_RATE = 0.02
"""The learning rate per frame: the paper's value for HOG."""
_COMPONENTS = 12
"""Kept of HOG's 32 channels when compressed. Fewer save FFTs, and discriminate less."""
_COMPONENTS_EVERY = 16
"""Frames between updates of the components. One costs what compression saves in several frames."""


class Sample(NamedTuple):
    features: Array
    spectrum: Array
    """Of the tapered, and perhaps compressed, features."""


class KernelFilter:
    """Features are a window's HOG."""

    def __init__(self, window: Window, features: Array, compressed: bool = False) -> None:
        """If `compressed`, they are reduced to their principal components."""
        self._window, self._label = window, window.label(_LABEL_WIDTH)
        self._fourier = Fourier.whole(window.taper.shape)
        self._covariance = _covariance(features) if compressed else None
        if self._covariance is not None:
            self._basis = _components(self._covariance)
        self._template = self.sample(features).spectrum
        self._weights = self._solve(self._template)
        self._frames = 0

    def sample(self, features: Array) -> Sample:
        """It is good until the filter next learns."""
        kept = features
        if self._covariance is not None:
            kept = (self._basis @ features.reshape(CHANNELS, -1)).reshape(-1, *features.shape[1:])
        return Sample(features, fft.rfft2(kept * self._window.taper))

    def respond(self, sample: Sample) -> Array:
        """The response to each cyclic shift."""
        return self._fourier.back(self._weights * self._similarity(sample.spectrum, self._template))

    def learn(self, sample: Sample, dx: float = 0.0, dy: float = 0.0, rate: float = _RATE) -> None:
        """The target is `dx` and `dy` cells from the centre. A shift saves reading it again."""
        self._template *= 1 - rate
        self._template += sample.spectrum * (rate * self._window.centring(dx, dy))
        self._weights += rate * (self._solve(sample.spectrum) - self._weights)
        self._frames += 1
        if self._covariance is not None and self._frames % _COMPONENTS_EVERY == 0:
            share = 1 - (1 - rate) ** _COMPONENTS_EVERY
            self._covariance += share * (_covariance(sample.features) - self._covariance)
            before, self._basis = self._basis, _components(self._covariance)
            self._template = np.tensordot(self._basis @ before.T, self._template, 1)

    def _solve(self, spectrum: Array) -> Array:
        return self._label / (self._similarity(spectrum, spectrum).real + _RIDGE)

    def _similarity(self, first: Array, second: Array) -> Array:
        """The spectrum of the Gaussian kernel between `first` and every shift of `second`."""
        lines = (one.view(np.float32).reshape(len(one), -1) for one in (first, second))
        cross, energy = _correlate(next(lines), next(lines), first.shape[2])
        products = self._fourier.back(cross.view(np.complex64).reshape(first.shape[1:]))
        cells = self._window.taper.size
        distance = np.maximum(energy / cells - 2 * products, 0)
        return self._fourier.forward(np.exp(distance / (-(_KERNEL_WIDTH**2) * cells * CHANNELS)))


def _covariance(features: Array) -> Array:
    rows = features.reshape(CHANNELS, -1)
    return rows @ rows.T


def _components(covariance: Array) -> Array:
    return np.ascontiguousarray(np.linalg.eigh(covariance)[1][:, -_COMPONENTS:].T)


@kernel
def _correlate(first: Array, second: Array, columns: int) -> tuple[Array, float]:
    """The cross-spectrum summed over channels, and the two full spectra's total energy.

    A channel is a line of real and imaginary parts in turn, which can be vectorised over.
    """
    length = first.shape[1]
    cross, power = np.zeros(length, np.float32), np.zeros(length // 2, np.float32)
    for channel in range(len(first)):
        one, other = first[channel], second[channel]
        for at in range(length // 2):
            a, b, c, d = one[2 * at], one[2 * at + 1], other[2 * at], other[2 * at + 1]
            cross[2 * at] += a * c + b * d
            cross[2 * at + 1] += b * c - a * d
            power[at] += a * a + b * b + c * c + d * d
    # A real FFT leaves out the mirror image of all but its first and last columns.
    energy = 0.0
    for at in range(length // 2):
        energy += power[at] if (at + 1) % columns < 2 else 2 * power[at]
    return cross, energy
