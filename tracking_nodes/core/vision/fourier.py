"""Small real Fourier transforms as matrix products, which can also pad, crop and interpolate."""

import numpy as np

from tracking_nodes.core.arrays import Array


class Fourier:
    """Between values at the places `y` and `x` of a periodic grid, and the grid's half spectrum.

    With every cell as a place, these are `rfft2` and `irfft2`, at half their time on one plane.
    """

    def __init__(self, shape: tuple[int, int], y: Array, x: Array) -> None:
        rows, columns = shape
        down = np.exp(-2j * np.pi * np.outer(np.fft.fftfreq(rows), y))
        across = np.exp(-2j * np.pi * np.outer(x, np.fft.rfftfreq(columns)))
        self._down, self._up = down.astype(np.complex64), down.conj().T.astype(np.complex64)
        self._across = across.astype(np.complex64).view(np.float32)
        # All but the first and last columns stand for their mirror images too.
        across[:, 1:-1] *= 2
        self._back = (across / (rows * columns)).astype(np.complex64).view(np.float32).T.copy()

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Fourier":
        rows, columns = shape
        return cls((rows, columns), np.arange(rows), np.arange(columns))

    def forward(self, values: Array) -> Array:
        """Over the last two axes, of float32. The rest of the grid is zero."""
        return self._down @ (values @ self._across).view(np.complex64)

    def back(self, spectrum: Array) -> Array:
        return (self._up @ spectrum).view(np.float32) @ self._back
