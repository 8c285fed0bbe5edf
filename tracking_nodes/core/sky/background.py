"""A smooth background by expectation-maximisation.

Pixels well above the model are taken as missing and filled from it, and the model is fitted again.
On a full grid a spline's fit falls apart into rows and columns, which makes each round cheap.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import BSpline
from scipy.ndimage import distance_transform_edt

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.sky.pixels import (
    binned,
    divide_by_coarse,
    median,
    subtract_product,
    thinned,
)

_MIN_SIDE = 32
"""Pixels. A smaller image has too few samples for the spline and the noise."""
_ABOVE, _FAR = 2.0, 4.0
"""Sigmas. What is above is missing; so is what is far below, or next to what is far above."""
_KEPT_MEAN, _KEPT_VARIANCE = -0.063, 0.83
"""Of normal noise, once the rounds have settled on cutting it at `_ABOVE`."""
_ROUNDS, _CONVERGED = 30, 0.02
"""The most EM rounds, and the change in sigmas of noise at which they stop."""
_CLIPPED, _CLIPPED_SAMPLE = 0.02, 20_000
"""If this share of a sample of so many pixels has the highest value, that is saturation."""
_NO_VALUE = 1e30
"""Some programs mark a missing pixel with the largest float."""
_WIDEST_MARGIN, _STEP = 128, 15
"""Unexposed lines: the most of them, and their edge in usual steps from line to line."""
_BINNING = 4
"""Pixels across a sample. The background is far smoother, and a round costs a sixteenth."""
_SAMPLE = 4000
"""Values that are enough for a first guess at the level or the noise."""
_NOISE_CELL = 16
"""The side, in samples, of the cells that noise is measured in."""


class Flattened(NamedTuple):
    """At the image's size."""

    signal: Array
    """The image less its background, and 0 where it was NaN, saturated or unexposed."""
    noise: Array
    """One pixel's standard deviation."""
    valid: Array | None
    """False where it was one of those; None if it was nowhere."""


def remove_background(pixels: Array, scale: int = 64, binning: int = _BINNING) -> Flattened:
    """A spline with a knot every `scale` pixels is fitted to the means of `binning`² pixels."""
    signal, noise, valid = _flatten(pixels, scale, binning)
    return Flattened(signal, cv2.resize(noise, signal.shape[::-1]), valid)


def in_sigmas(pixels: Array, scale: int) -> tuple[Array, Array | None]:
    """`remove_background`'s signal over its noise, and its `valid`."""
    signal, noise, valid = _flatten(pixels, scale, _BINNING)
    divide_by_coarse(signal, noise)
    return signal, valid


def _flatten(pixels: Array, scale: int, binning: int) -> tuple[Array, Array, Array | None]:
    """As `Flattened`, but with the noise on a coarse grid."""
    image, valid = _usable(pixels)
    height, width = image.shape
    samples = binned(image, binning, np.inf)
    known = np.ones(samples.shape, bool)
    if valid is not None:
        share = binned(valid.astype(np.float32), binning, np.inf)
        known = share > 0.5
        if known.mean() < 0.02:
            raise DataError("the image is NaN or saturated nearly everywhere; check the exposure")
        nearest = distance_transform_edt(~known, return_distances=False, return_indices=True)
        samples = (samples / np.maximum(share, 0.5))[tuple(nearest)]
    rows, columns = _spline(height, scale, binning), _spline(width, scale, binning)
    # The squares of calibrated fluxes, such as 1e-20, would vanish in float32.
    unit = float(np.percentile(np.abs(thinned(samples, _SAMPLE)), 99) or np.abs(samples).max() or 1)
    # Whole numbers are never known better than their rounding.
    least = 1e-6 if pixels.dtype.kind == "f" else 0.29 / binning / unit
    knots, sigma = _settle(samples / unit, known, rows, columns, least)
    subtract_product(image, rows.at_pixels, (knots * unit) @ columns.at_pixels.T)
    if valid is not None:
        image[~valid] = 0
    return image, sigma * (binning * unit), valid


def _usable(pixels: Array) -> tuple[Array, Array | None]:
    """A grey copy with 0 for what is unknown, and which pixels are known unless all are."""
    if min(pixels.shape[:2]) < _MIN_SIDE:
        height, width = pixels.shape[:2]
        raise DataError(f"the image is {width}x{height}; it needs {_MIN_SIDE} pixels each way")
    image = pixels.mean(2, np.float32) if pixels.ndim == 3 else pixels.astype(np.float32, order="C")
    valid = np.ones(image.shape, bool)
    # Whole numbers are quicker to search as they came.
    values = pixels if pixels.ndim == 2 and pixels.dtype.kind in "iu" else image
    low, high = float(values.min()), float(values.max())
    if not -_NO_VALUE < low <= high < _NO_VALUE:
        valid = np.abs(image) < _NO_VALUE
        if not valid.any():
            raise DataError("the image is NaN or infinite everywhere; check its calibration")
        low, high = cv2.minMaxLoc(image, valid.view(np.uint8))[:2]
    if low == high:
        raise DataError(f"every pixel is {high:g}: the image is saturated or blank")
    if np.mean(thinned(image, _CLIPPED_SAMPLE) == np.float32(high)) > _CLIPPED:
        clipped = image == np.float32(high)
        # The cores of spots are left as they are.
        valid &= (
            cv2.morphologyEx(clipped.view(np.uint8), cv2.MORPH_OPEN, np.ones((15, 15), np.uint8))
            == 0
        )
    for lines, known in ((image, valid), (image.T, valid.T)):
        for way in (1, -1):
            known[::way][: _unexposed(lines[::way])] = False
    if valid.all():
        return image, None
    image[~valid] = 0
    return image, valid


def _unexposed(lines: Array) -> int:
    """How many of the first lines are masked or overscan: darker than the sky by a sharp step."""
    sample = lines[: min(len(lines) // 4, _WIDEST_MARGIN), :: max(lines.shape[1] // 48, 1)]
    levels = np.sort(sample, axis=1)[:, sample.shape[1] // 2].astype(float)
    steps = np.diff(levels)
    steps[~np.isfinite(steps)] = 0
    (rises,) = np.nonzero(steps > _STEP * median(np.abs(steps)) + 1e-3 * abs(levels[-1]))
    for count in rises[::-1] + 1:
        if count < len(levels) - 4 and levels[:count].max() < levels[count:].min():
            return int(count)
    return 0


class _Spline(NamedTuple):
    at_pixels: Array
    at_samples: Array
    fit: Array


@lru_cache(maxsize=8)
def _spline(length: int, scale: int, binning: int) -> _Spline:
    pieces = max(round(length / max(scale, 4 * binning)), 1)
    knots = np.arange(-3, pieces + 4) * (length / pieces)
    at_pixels = BSpline.design_matrix(np.arange(length) + 0.5, knots, 3).toarray()
    count = length // binning
    at_samples = at_pixels[: count * binning].reshape(count, binning, -1).mean(1)
    matrices = at_pixels, at_samples, np.linalg.pinv(at_samples)
    return _Spline(*(matrix.astype(np.float32, order="C") for matrix in matrices))


def _settle(
    samples: Array, known: Array, rows: _Spline, columns: _Spline, least: float
) -> tuple[Array, Array]:
    """The spline's coefficients, and the samples' noise on a coarse grid."""
    size = samples.shape[::-1]
    cells = max(size[0] // _NOISE_CELL, 1), max(size[1] // _NOISE_CELL, 1)
    medians = cv2.medianBlur(samples, 5)
    knots = rows.fit @ medians @ columns.fit.T
    residual = samples - rows.at_samples @ knots @ columns.at_samples.T
    kept = known & (np.abs(residual) <= 3 * median(np.abs(thinned(residual, _SAMPLE))))
    level = np.inf
    for _ in range(_ROUNDS):
        sigma = _noise(residual, kept, cells, least)
        sigmas = residual / cv2.resize(sigma, size)
        near = cv2.dilate((sigmas > _FAR).view(np.uint8), None)
        filled = _expect(samples, medians, residual, sigmas, known, near, kept)
        change = rows.fit @ filled @ columns.fit.T
        knots = knots + change
        before, level = level, median(sigma)
        if max(float(change[1:-1, 1:-1].std()), abs(level - before)) < _CONVERGED * level:
            break
        residual = samples - rows.at_samples @ knots @ columns.at_samples.T
    return knots - _KEPT_MEAN * level, sigma


@kernel
def _expect(
    samples: Array,
    medians: Array,
    residual: Array,
    sigmas: Array,
    known: Array,
    near: Array,
    kept: Array,
) -> Array:
    """The E step: renews `kept`, and gives the residual with the missing samples filled in.

    Filled from the model, a missing sample has no residual. Far below it lie dead pixels, or else
    the model is too high there, and the neighbours' median tells which.
    """
    filled, zero = np.empty_like(residual), np.float32(0)
    for y in range(samples.shape[0]):
        for x in range(samples.shape[1]):
            low, own = sigmas[y, x] <= np.float32(-_FAR), residual[y, x]
            keep = known[y, x] & (near[y, x] == 0) & (sigmas[y, x] < np.float32(_ABOVE)) & (not low)
            beside = min(own + medians[y, x] - samples[y, x], zero)
            kept[y, x], filled[y, x] = keep, own if keep else beside if low else zero
    return filled


def _noise(residual: Array, kept: Array, cells: tuple[int, int], least: float) -> Array:
    weights = kept.astype(np.float32)
    squares, shares = (
        cv2.resize(one, cells, interpolation=cv2.INTER_AREA)
        for one in (np.square(residual * weights), weights)
    )
    usual = median(squares[shares > 0] / shares[shares > 0]) if shares.any() else 0.0
    # A cell with few samples leans on the others.
    variance = cv2.blur((squares + 0.02 * usual) / (shares + 0.02), (3, 3)) / _KEPT_VARIANCE
    return np.sqrt(np.maximum(variance, max(usual / 10, least**2)))
