"""A one-dimensional correlation filter over sizes or aspects (Danelljan et al., fDSST)."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.vision.hog import CELL, hog
from tracking_nodes.core.vision.patch import read_patch

_AREA = 640
"""Pixels that each sample is resized to, so that the cost is the same for any target."""
_MARGIN = 1.12
"""A sample reaches past the box, so that it holds the outline."""
_SUBSTEPS = 16
"""Points per step at which the response is interpolated, so that the size changes smoothly."""
_LABEL_WIDTH = 17 / 16
"""The sigma of the wanted response, in steps: a sixteenth of the 17 sizes."""
_RATE = 0.025
"""The learning rate per frame, as in the paper."""
_RIDGE = 0.01
"""The regularisation, lambda, as in the paper."""
_LASTING_RATE = 0.003
"""Per frame, of a second, slower template that keeps the size from drifting."""
_LASTING_SHARE = 0.3
"""The weight of that template. More holds the size, but suits a changed target less."""


class Steps(NamedTuple):
    """The boxes that are compared: each is `factor` times as wide as the last."""

    boxes: int
    factor: float
    height_power: int
    """1 if the height grows with the width, and -1 if it shrinks."""


SIZES = Steps(17, 1.02 ** (33 / 17), 1)
"""As in fDSST: 17 samples that span the range of 33 steps of 2%."""


class ScaleFilter:
    def __init__(
        self, pixels: Array, box: Box, steps: Steps = SIZES, compressed: bool = False
    ) -> None:
        """If `compressed`, the features are first reduced to one for each step, by QR."""
        shrink = math.sqrt(_AREA / (box.w * box.h))
        width, height = (min(max(round(side * shrink / CELL), 2), 16) for side in (box.w, box.h))
        self._size = (width * CELL, height * CELL)
        self._steps, self._compressed = steps, compressed
        self._levels = np.arange(steps.boxes) - steps.boxes // 2
        self._reach = steps.factor ** self._levels[-1]
        factors = steps.factor**self._levels
        self._shares = np.column_stack([factors, factors**steps.height_power]) / self._reach
        self._taper = np.hanning(steps.boxes + 2)[1:-1, None].astype(np.float32)
        # So short a Fourier transform is quickest as a matrix.
        waves = -2j * np.pi * np.arange(steps.boxes // 2 + 1)[:, None] / steps.boxes
        self._fourier = np.exp(waves * self._levels).astype(np.complex64)
        self._trials = (
            np.arange(_SUBSTEPS * self._levels[0], _SUBSTEPS * self._levels[-1] + 1) / _SUBSTEPS
        )
        self._inverse = np.exp(-waves * self._trials)[1:]
        self._recent, self._denominator = self._fit(self._sample(pixels, box), 0.0)
        self._lasting = self._recent.copy()
        self._combine()

    def measure(self, pixels: Array, box: Box) -> tuple[float, Callable[[float], None]]:
        """By what factor the target is wider than `box`, and a call that learns a factor."""
        sample = self._sample(pixels, box)
        spectrum = self._fourier @ (sample @ self._basis if self._compressed else sample)
        response = (self._numerator * spectrum).sum(axis=1) / (self._denominator + _RIDGE)
        fits = (response[1:] @ self._inverse).real
        level = float(self._trials[fits.argmax()]) if fits.any() else 0.0

        def learn(factor: float) -> None:
            numerator, denominator = self._fit(sample, math.log(factor, self._steps.factor))
            self._recent += _RATE * (numerator - self._recent)
            self._lasting += _LASTING_RATE * (numerator - self._lasting)
            self._denominator += _RATE * (denominator - self._denominator)
            self._combine()

        return self._steps.factor**level, learn

    def _sample(self, pixels: Array, box: Box) -> Array:
        """A row of features for each step."""
        # The image is read once, for the largest box; the others are cut from that.
        width, height = self._size
        extent = (box.w * self._reach * _MARGIN, box.h * self._reach * _MARGIN)
        grey = to_grey(read_patch(pixels, box.centre, extent, (2 * width, 2 * height)))
        patches = np.empty((self._steps.boxes, height, width), np.uint8)
        _zoom(grey, self._shares, patches)
        return hog(patches).reshape(len(patches), -1) * self._taper

    def _combine(self) -> None:
        self._numerator = self._recent + _LASTING_SHARE * self._lasting
        if self._compressed:
            # The numerator's real and imaginary rows span all that it responds to.
            rows = np.vstack([self._numerator.real, self._numerator.imag[1:]])
            self._basis = linalg.qr(rows.T, mode="economic", check_finite=False)[0]
            self._numerator = self._numerator @ self._basis

    def _fit(self, sample: Array, level: float) -> tuple[Array, Array]:
        """Moving the label to the step that was found saves sampling the image again there."""
        label = np.exp(-0.5 * ((self._levels - level) / _LABEL_WIDTH) ** 2).astype(np.float32)
        spectrum = self._fourier @ sample
        conjugate = spectrum.conj()
        return (self._fourier @ label)[:, None] * conjugate, (spectrum * conjugate).real.sum(axis=1)


@kernel
def _zoom(grey: Array, shares: Array, patches: Array) -> None:
    """Fills each patch from the middle `shares` (across, down) of `grey`, bilinearly."""
    height, width = grey.shape
    rows, columns = patches.shape[1], patches.shape[2]
    line = np.empty(width, np.float32)
    for index in range(len(shares)):
        for row in range(rows):
            y = ((row + 0.5) / rows - 0.5) * height * shares[index, 1] + (height - 1) / 2
            top = min(int(y), height - 2)
            upper, lower, down = grey[top], grey[top + 1], np.float32(y - top)
            for column in range(width):
                line[column] = upper[column] * (np.float32(1) - down) + lower[column] * down
            for column in range(columns):
                x = ((column + 0.5) / columns - 0.5) * width * shares[index, 0] + (width - 1) / 2
                left = min(int(x), width - 2)
                value = line[left] + (line[left + 1] - line[left]) * (x - left)
                patches[index, row, column] = int(value + 0.5)
