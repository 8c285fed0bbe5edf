"""Kernel ridge regression over all cyclic shifts of a patch (Henriques et al., KCF)."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_KERNEL_WIDTH = 0.5
_RIDGE = 1e-4


class Peak(NamedTuple):
    dx: float
    dy: float
    """Where the target is, in cells from the patch's centre."""
    height: float


class KernelFilter:
    """Features are (channels, rows, columns), with an even number of rows and of columns."""

    def __init__(self, features: Array, label_width: float) -> None:
        self._shape = rows, columns = features.shape[1:]
        self._window = np.outer(*(np.hanning(n + 2)[1:-1] for n in self._shape)).astype(np.float32)
        y, x = fft.fftfreq(rows)[:, None] * rows, fft.fftfreq(columns) * columns
        self._label = fft.rfft2(np.exp(-0.5 * (x * x + y * y) / label_width**2).astype(np.float32))
        self._template = self._spectrum(features)
        self._weights = self._solve(self._template)

    def _spectrum(self, features: Array) -> Array:
        return fft.rfft2(features * self._window)

    def locate(self, features: Array) -> Peak:
        spectrum = self._spectrum(features)
        response = fft.irfft2(self._weights * self._similarity(spectrum, self._template))
        rows, columns = self._shape
        row, column = divmod(int(response.argmax()), columns)
        dy = row + _between(response[np.arange(row - 1, row + 2) % rows, column])
        dx = column + _between(response[row, np.arange(column - 1, column + 2) % columns])
        return Peak(
            (dx + columns / 2) % columns - columns / 2,
            (dy + rows / 2) % rows - rows / 2,
            float(response[row, column]),
        )

    def learn(self, features: Array, rate: float) -> None:
        spectrum = self._spectrum(features)
        self._weights += rate * (self._solve(spectrum) - self._weights)
        self._template += rate * (spectrum - self._template)

    def _solve(self, spectrum: Array) -> Array:
        return self._label / (self._similarity(spectrum, spectrum).real + _RIDGE)

    def _similarity(self, first: Array, second: Array) -> Array:
        """The spectrum of the Gaussian kernel between `first` and every shift of `second`."""
        cross, energy = _correlate(first, second)
        cells = self._shape[0] * self._shape[1]
        distance = np.maximum(energy / cells - 2 * fft.irfft2(cross), 0)
        return fft.rfft2(np.exp(distance * (-1 / (_KERNEL_WIDTH**2 * cells * len(first)))))


def _between(values: Array) -> float:
    """The top of the parabola through three values, relative to the middle one."""
    before, middle, after = map(float, values)
    bend = 2 * middle - before - after
    return (after - before) / (2 * bend) if bend > 1e-9 else 0.0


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
