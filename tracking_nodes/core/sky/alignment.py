"""How far the stars have moved, from the sums of rows and of columns."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.sky.pixels import bilinear, clipped_sums, filtered

_FAINT, _BRIGHT = 4.0, 30.0
"""Sigmas between which a pixel counts, so that neither noise nor one bright thing decides."""
_PEAKS_PER_AXIS = 3
"""Correlation peaks tried in x and in y, as the highest may be false. Every pair is scored."""
_SAMPLES = 6000
"""The most star pixels that score a shift. It bounds the time in a dense field."""
_MIN_CORRELATION = 0.5
"""Below it, the image shows another field. More would restart on noise or thin cloud."""
_BORDER = 8
"""Pixels in which smoothing has dimmed the stars."""
_TAPS = range(-2, 4)
_SLOPE = np.arange(-4, 5) * np.exp(-0.5 * np.arange(-4, 5) ** 2)
"""The derivative of a Gaussian of one pixel."""


class StarAlignment(NamedTuple):
    shift: Array
    """x and y, from the stars to the image."""
    gain: float
    """How much brighter the image is."""


def align(stars: Array, image: Array, expected: Array) -> StarAlignment | None:
    """Both are smoothed and in sigmas. None if they do not show the same stars."""
    rows, columns = _star_pixels(stars)
    if not len(rows):
        return None
    ours = np.minimum(stars[rows, columns], _BRIGHT).astype(float) - _FAINT

    def likeness(shift: Array) -> float:
        theirs = bilinear(image, rows, columns, *map(float, shift))
        theirs = np.fmin(np.fmax(theirs, _FAINT), _BRIGHT) - _FAINT
        return float(ours @ theirs / (math.sqrt((ours @ ours) * (theirs @ theirs)) + 1e-9))

    lags = map(_lags, *(clipped_sums(one, _FAINT, _BRIGHT) for one in (stars, image)))
    shift = max([expected, *map(np.array, itertools.product(*lags))], key=likeness)
    found = _refined(stars, image, rows, columns, shift.astype(float))
    return found if likeness(found.shift) > _MIN_CORRELATION and found.gain > 0 else None


def shifted(image: Array, alignment: StarAlignment, out: Array) -> Array:
    """By Lagrange's six-point rule, which unlike OpenCV's own does not ring when repeated."""
    whole = np.ceil(alignment.shift)
    across, down = (
        np.array([math.prod((part - j) / (i - j) for j in _TAPS if j != i) for i in _TAPS])
        for part in (whole - alignment.shift).tolist()
    )
    left, top = (_TAPS[0] - int(step) for step in whole)
    return filtered(image, across * alignment.gain, down, left, top, out)


def displaced(image: Array, shift: Array) -> Array:
    """By whole pixels, with 0 in what comes into view."""
    (height, width), (x, y) = image.shape, map(round, shift)
    moved = np.zeros_like(image)
    into = np.s_[max(y, 0) : max(height + y, 0), max(x, 0) : max(width + x, 0)]
    moved[into] = image[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
    return moved


def _star_pixels(stars: Array) -> tuple[Array, Array]:
    """Up to `_SAMPLES` rows and columns. A dense field has enough in every third row."""
    for step in (3, 1):
        places = np.flatnonzero(stars[::step] > _FAINT + 1)
        if len(places) > _SAMPLES:
            break
    rows, columns = np.divmod(places[:: len(places) // _SAMPLES + 1], stars.shape[1])
    return step * rows, columns


def _lags(before: Array, now: Array) -> Array:
    """The best few, up to half the image. Slopes are compared, which keeps a trail's ends sharp."""
    size, reach = 2 * len(now), len(now) // 2
    ours, theirs = (
        np.fft.rfft(np.convolve(one.astype(float), _SLOPE, "valid"), size) for one in (before, now)
    )
    fit = np.fft.irfft(theirs * ours.conj(), size)[np.arange(-reach, reach + 1)]
    tops = np.flatnonzero((fit[1:-1] >= fit[:-2]) & (fit[1:-1] >= fit[2:])) + 1
    return tops[np.argsort(-fit[tops], kind="stable")[:_PEAKS_PER_AXIS]] - reach


def _refined(
    stars: Array, image: Array, rows: Array, columns: Array, shift: Array
) -> StarAlignment:
    """Least squares on the stars' own pixels, for a fraction of a pixel and the gain."""
    inside = np.ones(len(rows), bool)
    for places, step, side in zip((rows, columns), shift[::-1], image.shape, strict=True):
        inside &= (places >= _BORDER - min(step, 0)) & (places < side - _BORDER - max(step, 0))
    rows, columns = rows[inside], columns[inside]
    ours = stars[rows, columns].astype(float)
    across = (stars[rows, columns - 1] - stars[rows, columns + 1]) / 2
    down = (stars[rows - 1, columns] - stars[rows + 1, columns]) / 2
    weights = 1 / (ours + _BRIGHT)
    design = np.array([across, down, ours]) * weights
    solver = np.linalg.pinv(design @ design.T) @ (design * weights)
    # Four steps of a pixel at most cannot take a point across the border.
    for _ in range(4):
        *step, gain = solver @ bilinear(image, rows, columns, *shift)
        shift = shift + np.clip(np.divide(step, max(gain, 0.1)), -1, 1)
    return StarAlignment(shift, float(gain))
