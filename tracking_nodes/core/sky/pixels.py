"""Compiled loops over a float32 image, for what NumPy would do in several passes or slowly."""

import math
from typing import Any

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_TAPS = 6
"""A filter takes so many taps in each pass, which saves most of its loads and stores."""


def thinned(image: Array, count: int) -> Array:
    """A grid of at least `count` of the pixels. Its step is odd, so it sees all of a Bayer cell."""
    step = max(math.isqrt(image.size // count) - 1, 0) | 1
    return image[::step, ::step]


def median(values: Array) -> float:
    """The upper one of an even count. On a few thousand values, `np.median` takes far longer."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def filtered(image: Array, across: Array, down: Array, left: int, top: int, out: Array) -> Array:
    """A separable filter, whose first tap for the pixel (0, 0) lies at (`left`, `top`).

    The image is zero beyond its border.
    """
    across, down = (
        np.append(taps, [0] * (-len(taps) % _TAPS)).astype(np.float32) for taps in (across, down)
    )
    _convolve(image, across, down, left, top, out)
    return out


def subtract_coarse(image: Array, coarse: Array) -> None:
    """`image -= cv2.resize(coarse, its size)`, without that large array."""
    _combine(image, cv2.resize(coarse, (image.shape[1], len(coarse))), False)


def divide_by_coarse(image: Array, coarse: Array) -> None:
    _combine(image, cv2.resize(coarse, (image.shape[1], len(coarse))), True)


@kernel
def _combine(image: Array, lines: Array, divide: bool) -> None:
    for y in range(len(image)):
        at = max((y + 0.5) * len(lines) / len(image) - 0.5, 0.0)
        upper, lower = lines[int(at)], lines[min(int(at) + 1, len(lines) - 1)]
        share = np.float32(at - int(at))
        for x in range(image.shape[1]):
            value = upper[x] + share * (lower[x] - upper[x])
            image[y, x] = image[y, x] / value if divide else image[y, x] - value


@kernel
def brightest_near(picture: Array, pixels: Array, reach: int) -> Array:
    """The dilation by `reach`, at `pixels` alone: rising indices into the flattened picture."""
    height, width = picture.shape
    brightest, columns = np.empty(len(pixels), np.float32), np.empty(width, np.float32)
    last = -1
    for index in range(len(pixels)):
        row, column = divmod(pixels[index], width)
        if row != last:
            # The brightest of each column's stretch serves all the pixels of this row.
            columns[:], last = -np.inf, row
            for y in range(max(row - reach, 0), min(row + reach + 1, height)):
                for x in range(width):
                    columns[x] = max(columns[x], picture[y, x])
        most = columns[column]
        for x in range(max(column - reach, 0), min(column + reach + 1, width)):
            most = max(most, columns[x])
        brightest[index] = most
    return brightest


@kernel
def binned(image: Array, side: int, limit: float) -> Array:
    """The mean of each whole square of `side` pixels, with the image clipped at ±`limit`."""
    bins = np.zeros((image.shape[0] // side, image.shape[1] // side), np.float32)
    sums = np.empty(image.shape[1], np.float32)
    for y in range(len(bins)):
        sums[:] = 0
        for row in range(y * side, (y + 1) * side):
            for x in range(len(sums)):
                sums[x] += min(max(image[row, x], np.float32(-limit)), np.float32(limit))
        for step in range(side):
            for x in range(bins.shape[1]):
                bins[y, x] += sums[np.uint64(x * side + step)] / np.float32(side * side)
    return bins


@kernel
def clipped_sums(image: Array, low: float, high: float) -> tuple[Array, Array]:
    """The sum of each column and of each row, of the image clipped to that range."""
    height, width = image.shape
    columns, rows = np.zeros(width, np.float32), np.zeros(height, np.float32)
    for y in range(height):
        total = np.float32(0)
        for x in range(width):
            value = min(max(image[y, x], np.float32(low)), np.float32(high))
            columns[x] += value
            total += value
        rows[y] = total
    return columns, rows


@kernel
def subtract_product(image: Array, weights: Array, lines: Array) -> None:
    """`image -= weights @ lines`, for weights that are mostly zero, as an interpolation's are."""
    for y in range(image.shape[0]):
        for line in range(len(lines)):
            weight = weights[y, line]
            if weight != 0:
                for x in range(image.shape[1]):
                    image[y, x] -= weight * lines[line, x]


@kernel
def _convolve(image: Array, across: Array, down: Array, left: int, top: int, out: Array) -> None:
    height, width = image.shape
    pad = abs(left) + len(across)
    line = np.zeros(width + 2 * pad, np.float32)
    for y in range(height):
        for tap in range(0, len(down), _TAPS):
            _add_taps(
                line[pad : pad + width], image.ravel(), (y + top + tap) * width, width, down, tap
            )
        for tap in range(0, len(across), _TAPS):
            _add_taps(out[y], line, pad + left + tap, 1, across, tap)


@kernel
def _add_taps(total: Array, values: Array, start: int, step: int, taps: Array, first: int) -> None:
    """Adds `_TAPS` weighted runs of `values`, `step` apart. The first taps overwrite `total`."""
    last = len(values) - len(total)
    a, u = _run(start, last, taps[first])
    b, v = _run(start + step, last, taps[first + 1])
    c, w = _run(start + 2 * step, last, taps[first + 2])
    d, p = _run(start + 3 * step, last, taps[first + 3])
    e, q = _run(start + 4 * step, last, taps[first + 4])
    f, r = _run(start + 5 * step, last, taps[first + 5])
    for x in range(np.uint64(len(total))):
        near = u * values[a + x] + v * values[b + x] + w * values[c + x]
        far = p * values[d + x] + q * values[e + x] + r * values[f + x]
        total[x] = (total[x] if first else np.float32(0)) + near + far


@kernel
def _run(start: int, last: int, weight: float) -> tuple[Any, Any]:
    """Where a run starts, and its weight, which is 0 beyond the border."""
    return (np.uint64(start), weight) if 0 <= start <= last else (np.uint64(0), np.float32(0))


@kernel
def bilinear(image: Array, rows: Array, columns: Array, dx: float, dy: float) -> Array:
    """The image at those pixels moved by (dx, dy); NaN outside it."""
    values = np.empty(len(rows))
    left, top = int(np.floor(dx)), int(np.floor(dy))
    u, v = dx - left, dy - top
    for index in range(len(rows)):
        x, y = columns[index] + left, rows[index] + top
        if 0 <= x < image.shape[1] - 1 and 0 <= y < image.shape[0] - 1:
            upper = image[y, x] + u * (image[y, x + 1] - image[y, x])
            lower = image[y + 1, x] + u * (image[y + 1, x + 1] - image[y + 1, x])
            values[index] = upper + v * (lower - upper)
        else:
            values[index] = np.nan
    return values
