"""Kernel ridge regression over all cyclic shifts of a patch (Henriques et al., KCF)."""

import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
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


class KernelFilter:
    """Features are a window's HOG."""

    def __init__(self, window: Window, features: Array, compressed: bool = False) -> None:
        """If `compressed`, they are reduced to the principal components of their running mean."""
        self._shape = (window.rows, window.columns)
        self._taper, self._label = window.taper, window.label(_LABEL_WIDTH)
        self._mean = features.copy() if compressed else None
        if self._mean is not None:
            self._basis = _components(self._mean)
        self._template = self._spectrum(features)
        self._weights = self._solve(self._template)

    def respond(self, features: Array) -> Array:
        """The response to each cyclic shift."""
        return fft.irfft2(
            self._weights * self._similarity(self._spectrum(features), self._template)
        )

    def learn(self, features: Array, rate: float = _RATE) -> None:
        if self._mean is not None:
            self._mean += rate * (features - self._mean)
            before, self._basis = self._basis, _components(self._mean)
            self._template = np.tensordot(self._basis @ before.T, self._template, 1)
        spectrum = self._spectrum(features)
        self._template += rate * (spectrum - self._template)
        self._weights += rate * (self._solve(spectrum) - self._weights)

    def _spectrum(self, features: Array) -> Array:
        if self._mean is not None:
            features = (self._basis @ features.reshape(CHANNELS, -1)).reshape(-1, *self._shape)
        return fft.rfft2(features * self._taper)

    def _solve(self, spectrum: Array) -> Array:
        return self._label / (self._similarity(spectrum, spectrum).real + _RIDGE)

    def _similarity(self, first: Array, second: Array) -> Array:
        """The spectrum of the Gaussian kernel between `first` and every shift of `second`."""
        cross, energy = _correlate(first, second)
        cells = self._shape[0] * self._shape[1]
        distance = np.maximum(energy / cells - 2 * fft.irfft2(cross), 0)
        return fft.rfft2(np.exp(distance * (-1 / (_KERNEL_WIDTH**2 * cells * CHANNELS))))


def _components(features: Array) -> Array:
    rows = features.reshape(CHANNELS, -1)
    return np.ascontiguousarray(np.linalg.eigh(rows @ rows.T)[1][:, -_COMPONENTS:].T)


@kernel
def _correlate(first: Array, second: Array) -> tuple[Array, float]:
    """The cross-spectrum summed over channels, and the two full spectra's total energy."""
    channels, rows, columns = first.shape
    cross = np.zeros((rows, columns), np.complex64)
    power = np.zeros((rows, columns), np.float32)
    for channel in range(channels):
        for y in range(rows):
            for x in range(columns):
                a, b = first[channel, y, x], second[channel, y, x]
                cross[y, x] += a * b.conjugate()
                power[y, x] += a.real * a.real + a.imag * a.imag + b.real * b.real + b.imag * b.imag
    # A real FFT leaves out the mirror image of all but its first and last columns.
    return cross, float(2 * power.sum() - power[:, 0].sum() - power[:, -1].sum())
