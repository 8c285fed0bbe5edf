"""How far the stars have moved, from the sums of rows and of columns."""

import itertools
import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates
from scipy.signal import correlate

from tracking_nodes.core.arrays import Array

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
_TAPS = np.arange(-2, 4)


class StarAlignment(NamedTuple):
    shift: Array
    """x and y, from the stars to the image."""
    gain: float
    """How much brighter the image is."""


def align(stars: Array, image: Array, expected: Array) -> StarAlignment | None:
    """Both are smoothed and in sigmas. None if they do not show the same stars."""
    before, now = (np.clip(one, _FAINT, _BRIGHT) for one in (stars, image))
    places = np.flatnonzero(before > _FAINT + 1)
    if not len(places):
        return None
    points = np.array(np.divmod(places[:: len(places) // _SAMPLES + 1], stars.shape[1]))
    ours = before[tuple(points)] - _FAINT

    def likeness(shift: Array) -> float:
        theirs = map_coordinates(now, points + shift[::-1, None], order=1, cval=_FAINT) - _FAINT
        return float(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9))

    lags = (_lags(before.sum(axis), now.sum(axis)) for axis in (0, 1))
    shift = max([expected, *map(np.array, itertools.product(*lags))], key=likeness)
    found = _refined(stars, image, points, shift.astype(float))
    return found if likeness(found.shift) > _MIN_CORRELATION and found.gain > 0 else None


def shifted(image: Array, shift: Array) -> Array:
    """By Lagrange's six-point rule, which unlike OpenCV's own does not ring when repeated."""
    whole = np.ceil(shift)
    kernels = [
        np.array([math.prod((part - j) / (i - j) for j in _TAPS if j != i) for i in _TAPS])
        for part in whole - shift
    ]
    between = cv2.sepFilter2D(image, -1, *kernels, anchor=(2, 2), borderType=cv2.BORDER_REPLICATE)
    return displaced(between, whole)


def displaced(image: Array, shift: Array) -> Array:
    """By whole pixels, with 0 in what comes into view."""
    (height, width), (x, y) = image.shape, map(round, shift)
    moved = np.zeros_like(image)
    into = np.s_[max(y, 0) : max(height + y, 0), max(x, 0) : max(width + x, 0)]
    moved[into] = image[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
    return moved


def _lags(before: Array, now: Array) -> Array:
    """The best few, up to half the image. Slopes are compared, which keeps a trail's ends sharp."""
    slopes = (gaussian_filter1d(one.astype(float), 1.0, order=1) for one in (now, before))
    reach, middle = len(now) // 2, len(now) - 1
    fit = correlate(*slopes, method="fft")[middle - reach : middle + reach + 1]
    tops = np.flatnonzero((fit[1:-1] >= fit[:-2]) & (fit[1:-1] >= fit[2:])) + 1
    return tops[np.argsort(-fit[tops], kind="stable")[:_PEAKS_PER_AXIS]] - reach


def _refined(stars: Array, image: Array, points: Array, shift: Array) -> StarAlignment:
    """Least squares on the stars' own pixels, for a fraction of a pixel and the gain."""

    def read(picture: Array, offset: Array) -> Array:
        return map_coordinates(picture, points + offset[::-1, None], order=1, cval=np.nan)

    ends = np.array([points.T, points.T + shift[::-1]])
    points = points[:, ((ends >= _BORDER) & (ends < np.subtract(image.shape, _BORDER))).all((0, 2))]
    ours, gain = stars[tuple(points)], 1.0
    slopes = [(read(stars, -step) - read(stars, step)) / 2 for step in np.eye(2)]
    weights = 1 / (ours + _BRIGHT)
    design = np.column_stack([*slopes, ours]) * weights[:, None]
    for _ in range(4):
        theirs = read(image, shift) * weights
        used = np.isfinite(theirs + design.sum(1))
        *step, gain = np.linalg.lstsq(design[used], theirs[used], rcond=None)[0]
        shift = shift + np.clip(np.divide(step, max(gain, 0.1)), -1, 1)
    return StarAlignment(shift, float(gain))
