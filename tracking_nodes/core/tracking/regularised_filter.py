"""A correlation filter that is held to the target's area and to its own past.

It minimises, over all the frames that it has learned from, with older ones counting less,

    |response - label|^2 + |penalty * filter|^2 + inertia * |filter - last filter|^2

where the penalty grows away from the target's centre (SRDCF, Danelljan et al.; the last term is
from STRCF, Li et al.). The frames enter only through their channels' covariance at each
frequency, so time and memory do not depend on how many there were.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.vision.fourier import Fourier
from tracking_nodes.core.vision.search_window import Window

_LABEL_WIDTH = 0.075
"""The sigma of the wanted response, in mean sides. Less is sharper, but less tolerant."""
_RATE = 0.022
"""The learning rate per frame. More follows a changing target, and drifts sooner."""
_FIRST_WEIGHT = 4
"""The first frame, whose box is known to be right, counts as this many."""
_SUPPORT = 1.8
"""The filter is zero beyond this many times the target's width and height."""
_EDGE_PENALTY = 0.2
"""The spatial penalty at the target's edge. More ignores background, and the outline too."""
_INERTIA = 0.01
"""The weight of the temporal term. More resists occluders, and adapts more slowly."""
_FIRST_STEPS = 15
"""Conjugate-gradient steps for the first filter, which starts from zero."""
_STEPS = 2
"""Steps for an update. Few suffice, since it starts from the last filter."""
_SOLVE_EVERY = 8
"""Frames between updates of the filter, to save time. Every frame still enters the statistics."""
_EARLY_SOLVES = (1, 2, 3, 4, 6, 10, 12, 20)
"""Further updates, while each frame is still a large share of what the filter has learned."""


class RegularisedFilter:
    """Works on the spectra (channels, rows, columns / 2 + 1) of tapered features."""

    def __init__(self, window: Window, spectrum: Array) -> None:
        self._window, rows, columns = window, window.rows, window.columns
        self._label = window.label(_LABEL_WIDTH).real
        x, y = (
            _offsets(cells, length)
            for cells, length in zip((columns, rows), window.target, strict=True)
        )
        reach = (2 * y[:, None] / window.target[1]) ** 2 + (2 * x / window.target[0]) ** 2
        self._penalty = (_EDGE_PENALTY * reach**2 + _INERTIA).astype(np.float32)
        self._shrink = (1 + self._penalty / (2 * _EDGE_PENALTY)) ** -0.5
        self._fourier = Fourier((rows, columns), y + (rows - 1) / 2, x + (columns - 1) / 2)
        halves = (np.arange(-cells, cells) / 2 for cells in (rows, columns))
        self._fine = Fourier((rows, columns), *halves)
        channels = len(spectrum)
        self._covariance = np.zeros((channels * (channels + 1) // 2, 2, self._label.size), "f4")
        self._mean = np.zeros_like(spectrum)
        self._filter = np.zeros((channels, len(y), len(x)), np.float32)
        self._frames = 0
        self._add(spectrum, 0.0, 0.0, 1.0)
        self._solve(_FIRST_STEPS)

    def respond(self, spectrum: Array) -> Array:
        """The response to each place of the target's centre, in steps of half a cell."""
        return self._fine.back((self._conjugate * spectrum).sum(axis=0))

    def learn(self, spectrum: Array, dx: float, dy: float, trust: float) -> None:
        """The target is `dx` and `dy` cells from the centre. A shift saves reading it again."""
        self._frames += 1
        self._add(spectrum, dx, dy, trust * max(_RATE, 1 / (self._frames + _FIRST_WEIGHT)))
        if self._frames % _SOLVE_EVERY == 0 or self._frames in _EARLY_SOLVES:
            self._solve(_STEPS)

    def _add(self, spectrum: Array, dx: float, dy: float, rate: float) -> None:
        # A shift turns all channels' phases alike, so it leaves their covariance as it is.
        _blend(self._covariance, _planes(spectrum), np.float32(rate))
        self._mean *= 1 - rate
        self._mean += spectrum * (rate * self._window.centring(dx, dy))

    def _solve(self, steps: int) -> None:
        """Preconditioned conjugate gradients, starting from the last filter."""
        forward, back = self._fourier.forward, self._fourier.back
        cells, shrink = self._window.taper.size, self._shrink
        diagonal = np.arange(1, len(self._mean) + 1).cumsum() - 1
        whiten = 1 / (
            self._covariance[diagonal, 0].reshape(self._mean.shape) / cells + _EDGE_PENALTY
        )

        def normal(weights: Array) -> Array:
            product = _multiply(self._covariance, _planes(forward(weights)))
            spectrum = np.empty_like(self._mean)
            spectrum.real, spectrum.imag = product.reshape(2, *spectrum.shape)
            return back(spectrum) / cells + self._penalty * weights

        wanted = back(self._mean * self._label) / cells + _INERTIA * self._filter
        residual = wanted - normal(self._filter)
        direction, last = np.zeros_like(residual), 1.0
        for _ in range(steps):
            guess = shrink * back(whiten * forward(shrink * residual))
            size = float(np.vdot(residual, guess))
            direction = guess + size / last * direction
            change = normal(direction)
            if (curvature := float(np.vdot(direction, change))) <= 0 or size <= 0:
                break
            self._filter += size / curvature * direction
            residual -= size / curvature * change
            last = size
        self._conjugate = forward(self._filter).conj()


def _offsets(cells: int, length: float) -> Array:
    """Where the filter's cells are, from the window's centre."""
    offsets = np.arange(cells) - (cells - 1) / 2
    return offsets[np.abs(offsets) <= max(_SUPPORT * length / 2, 1.5)]


def _planes(spectrum: Array) -> Array:
    """(real or imaginary, channel, frequency), which the kernels' loops can be vectorised over."""
    return np.array([spectrum.real, spectrum.imag]).reshape(2, len(spectrum), -1)


@kernel
def _blend(covariance: Array, planes: Array, rate: np.float32) -> None:
    """`covariance` is the lower triangle, row by row."""
    pair = 0
    for i in range(planes.shape[1]):
        for j in range(i + 1):
            a, b, c, d = planes[0, i], planes[1, i], planes[0, j], planes[1, j]
            real, imaginary = covariance[pair, 0], covariance[pair, 1]
            for k in range(len(a)):
                real[k] += rate * (a[k] * c[k] + b[k] * d[k] - real[k])
                imaginary[k] += rate * (b[k] * c[k] - a[k] * d[k] - imaginary[k])
            pair += 1


@kernel
def _multiply(covariance: Array, planes: Array) -> Array:
    product = np.empty_like(planes)
    for i in range(planes.shape[1]):
        out_real, out_imaginary = product[0, i], product[1, i]
        c, d, power = planes[0, i], planes[1, i], covariance[i * (i + 3) // 2, 0]
        for k in range(len(c)):
            out_real[k], out_imaginary[k] = power[k] * c[k], power[k] * d[k]
        for j in range(i):
            a, b = covariance[i * (i + 1) // 2 + j, 0], covariance[i * (i + 1) // 2 + j, 1]
            _accumulate(out_real, out_imaginary, a, b, planes[0, j], planes[1, j], np.float32(1))
            _accumulate(product[0, j], product[1, j], a, b, c, d, np.float32(-1))
    return product


@kernel
def _accumulate(
    real: Array, imaginary: Array, a: Array, b: Array, c: Array, d: Array, sign: np.float32
) -> None:
    """Adds (a + sign ib)(c + id)."""
    for k in range(len(a)):
        real[k] += a[k] * c[k] - sign * b[k] * d[k]
        imaginary[k] += a[k] * d[k] + sign * b[k] * c[k]
