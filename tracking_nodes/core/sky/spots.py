"""What stars, targets and Hartmann spots share: smoothing, peaks and their widths."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.sky.pixels import binned, brightest_near, filtered, subtract_coarse

FWHM = 2.355
"""A Gaussian's full width at half maximum, in sigmas."""

_HAZE, _FAINT = 20, 3.0
"""What is wider than so many of a spot's sigmas, and fainter than so many of noise, is haze."""
_BIN = 4
"""Pixels across the bins in which haze is measured. It is at least three times as wide."""
_USUAL_WIDTH, _NARROWEST, _WIDEST = 1.3, 0.7, 8.0
"""A spot's sigma in pixels: the guess for the first smoothing, and limits to the estimate."""
_MEASURED = 200
"""Peaks. Up to so many of the brightest are skipped, and none past twice that is measured."""


class StarShape(NamedTuple):
    """The sigmas of an image's typical spot, in pixels."""

    width: float
    length: float
    peaks: int


def smoothed(signal: Array, width: float) -> Array:
    """The matched filter for spots of that sigma, scaled so that white noise keeps its size."""
    reach = math.ceil(3 * width)
    taps = cv2.getGaussianKernel(2 * reach + 1, width).ravel()
    taps /= np.linalg.norm(taps)
    return filtered(signal, taps, taps, -reach, -reach, np.empty_like(signal))


def denoised(sigmas: Array, width: float) -> Array:
    """Smoothed, and without the haze, that is too fine for the background to follow."""
    soft = smoothed(sigmas, width)
    # A box of `_HAZE` widths, which covers its outermost bins in part.
    half = _HAZE * width / 2 / _BIN
    box = (half + 0.5 - np.abs(np.arange(-round(half), round(half) + 1))).clip(0, 1) / (2 * half)
    subtract_coarse(soft, cv2.sepFilter2D(binned(soft, _BIN, _FAINT), -1, box, box))
    return soft


def peaks(image: Array, least: float, reach: int = 2) -> tuple[Array, Array]:
    """The rows and columns of the local maxima off the border, highest first."""
    found = image > least
    found[[0, -1]] = found[:, [0, -1]] = False
    pixels = np.flatnonzero(found)
    pixels = pixels[image.take(pixels) >= brightest_near(image, pixels, reach)]
    rows, columns = np.divmod(pixels, image.shape[1])
    order = np.argsort(-image[rows, columns], kind="stable")
    return rows[order], columns[order]


def measure_shape(sigmas: Array, least: float) -> StarShape:
    """From the curvature at the peaks that exceed `least` sigmas once smoothed."""
    image = smoothed(sigmas, _USUAL_WIDTH)
    rows, columns = peaks(image, least)
    # The brightest may be saturated.
    chosen = slice(min(len(rows) // 10, _MEASURED), min(len(rows), 2 * _MEASURED))
    if not len(rows):
        return StarShape(_USUAL_WIDTH, _USUAL_WIDTH, 0)
    steps = np.arange(-1, 2)
    patches = image[rows[chosen, None, None] + steps[:, None], columns[chosen, None, None] + steps]
    (a, up, b), (left, peak, right), (c, down, d) = np.log(patches.clip(1)).transpose(1, 2, 0)
    xx, yy, xy = 2 * peak - left - right, 2 * peak - up - down, (a + d - b - c) / 4
    mean, half = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    width, length = (
        math.sqrt(max(1 / max(np.median(bend), _WIDEST**-2) - _USUAL_WIDTH**2, _NARROWEST**2))
        for bend in (mean + half, mean - half)
    )
    return StarShape(width, length, len(rows))
