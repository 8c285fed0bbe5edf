"""The search window round a target, as a grid of cells, and the peak of a response over it."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.vision.hog import CELL
from tracking_nodes.core.vision.patch import read_patch

_FAST_SIDES = (8, 10, 12, 16, 18, 20, 24, 28, 30, 32, 36, 40, 48, 50, 54, 60, 64, 72, 80, 96, 128)
"""Even lengths with only small prime factors."""

Area = tuple[slice, slice]
"""Rows and columns."""


class Window:
    """The target fills the same cells, whatever its size and shape become."""

    def __init__(self, box: Box, context: float, cells: int) -> None:
        """It exceeds the box by `context` times its mean side, and has about `cells` squared."""
        side = math.sqrt(box.w * box.h)
        width, height = box.w + context * side, box.h + context * side
        cell = math.sqrt(width * height) / cells
        self.columns, self.rows = _fast_side(width / cell), _fast_side(height / cell)
        self.target = (min(box.w / cell, self.columns), min(box.h / cell, self.rows))
        """Its width and height in cells."""
        self.inside = (middle(self.rows, self.target[1]), middle(self.columns, self.target[0]))
        self.taper = np.outer(*(np.hanning(n + 2)[1:-1] for n in (self.rows, self.columns))).astype(
            np.float32
        )

    def read(self, pixels: Array, box: Box, cell: int = CELL) -> Array:
        """The window round `box`, at `cell` pixels a cell."""
        extent = (box.w * self.columns / self.target[0], box.h * self.rows / self.target[1])
        return read_patch(pixels, box.centre, extent, (self.columns * cell, self.rows * cell))

    def moved(self, box: Box, dx: float, dy: float) -> Box:
        """`box`, shifted by that many cells."""
        dx, dy = dx * box.w / self.target[0], dy * box.h / self.target[1]
        return Box(box.x + dx, box.y + dy, box.w, box.h)

    def in_patch(self, dx: float = 0.0, dy: float = 0.0) -> Box:
        """The target's box in what `read` gave, if it is so many cells from the centre."""
        x, y = self.columns / 2 + dx, self.rows / 2 + dy
        return Box.around(CELL * x, CELL * y, CELL * self.target[0], CELL * self.target[1])

    def centring(self, dx: float, dy: float, per_cell: int = 1) -> Array:
        """The factor on a spectrum that moves what is so many cells off centre to the centre."""
        down, across = _waves(per_cell * self.rows, per_cell * self.columns)
        return np.exp(down * (per_cell * dy)) * np.exp(across * (per_cell * dx))

    def distances(self, per_cell: int = 1) -> Array:
        """The length of each cyclic shift, in mean sides of the target."""
        y, x = (fft.fftfreq(per_cell * n) * n for n in (self.rows, self.columns))
        return np.hypot(y[:, None], x).astype(np.float32) / math.sqrt(math.prod(self.target))

    def label(self, width: float) -> Array:
        """The spectrum of the wanted response, a Gaussian of `width` mean sides."""
        return fft.rfft2(np.exp(-0.5 * (self.distances() / width) ** 2))


class Peak(NamedTuple):
    dx: float
    dy: float
    """Where the target is, in samples from the window's centre."""
    height: float


def peak_of(response: Array, centred: bool = False) -> Peak:
    """`response` holds a value for each cyclic shift. If `centred`, no shift is its middle."""
    rows, columns = response.shape
    row, column = divmod(int(response.argmax()), columns)
    top = float(response[row, column])
    dy = row + _between(response[row - 1, column], top, response[(row + 1) % rows, column])
    dx = column + _between(response[row, column - 1], top, response[row, (column + 1) % columns])
    if centred:
        return Peak(dx - columns // 2, dy - rows // 2, top)
    return Peak((dx + columns / 2) % columns - columns / 2, (dy + rows / 2) % rows - rows / 2, top)


def shifted(area: Area, shape: tuple[int, ...], dx: float, dy: float) -> Area:
    """A centred `area` of an array, moved as far as the array allows."""
    return _slid(area[0], shape[-2], dy), _slid(area[1], shape[-1], dx)


def middle(cells: int, length: float) -> slice:
    half = min(max(round(length / 2), 1), cells // 2)
    return slice(cells // 2 - half, cells // 2 + half)


@cache
def _waves(rows: int, columns: int) -> tuple[Array, Array]:
    """The phase per sample of each row and of each column of a half spectrum."""
    down, across = 2j * np.pi * fft.fftfreq(rows)[:, None], 2j * np.pi * fft.rfftfreq(columns)
    return down.astype(np.complex64), across.astype(np.complex64)


def _slid(part: slice, length: int, wanted: float) -> slice:
    by = min(max(round(wanted), -part.start), length - part.stop)
    return slice(part.start + by, part.stop + by)


def _between(before: float, top: float, after: float) -> float:
    """The top of the parabola through three values, relative to the middle one."""
    bend = 2 * top - float(before) - float(after)
    return float(after - before) / (2 * bend) if bend > 1e-9 else 0.0


def _fast_side(cells: float) -> int:
    return min(_FAST_SIDES, key=lambda side: abs(side - cells))
