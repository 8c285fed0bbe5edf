"""A one-dimensional correlation filter over sizes or aspects (Danelljan et al., fDSST)."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.features import harmonics
from tracking_nodes.core.vision.hog import CELL
from tracking_nodes.core.vision.patch import read_patch

_AREA = 640
"""Pixels that each sample is resized to, so that the cost is the same for any target."""
_MARGIN = 1.12
"""A sample reaches past the box, so that it holds the outline."""
_REACH = 1.5
"""The image is read once for all samples, over so many times a sample's extent."""
_SUBSTEPS = 16
"""Points per step at which the response is interpolated, so that the size changes smoothly."""
_LABEL_WIDTH = 17 / 16
"""The sigma of the wanted response, in steps, as in the paper."""
_RATE = 0.025
"""The learning rate per measurement, as in the paper."""
_RIDGE = 0.01
"""The regularisation, lambda, as in the paper."""
_LASTING_RATE = 0.003
"""Per measurement, of a second, slower template that keeps the size from drifting."""
_LASTING_SHARE = 0.6
"""The weight of that template. More holds the size, but suits a changed target less."""
_FACTORISE_EVERY = 16
"""Updates between QR factorisations, each of which costs as much as three measurements."""


class Steps(NamedTuple):
    """The boxes that are compared, and how each differs from the last."""

    boxes: int
    log_width: float
    log_height: float


SIZES = Steps(13, 0.05, 0.05)
"""Sizes 5% apart, over the paper's range. With a narrower one, the taper makes the size lag."""


class ScaleFilter:
    def __init__(
        self, grey: Array, box: Box, steps: Steps = SIZES, compressed: bool = False
    ) -> None:
        """If `compressed`, the features are first reduced to one for each step, by QR."""
        shrink = math.sqrt(_AREA / (box.w * box.h))
        width, height = (min(max(round(side * shrink / CELL), 2), 16) for side in (box.w, box.h))
        self._size = (width * CELL, height * CELL)
        self._maps = _maps(self._size, steps)
        self._levels, self._fourier, self._trials, self._inverse = _waves(steps.boxes)
        self._compressed, self._updates = compressed, 0
        spectrum = self._fourier @ self._sample(grey, box)
        self._templates = np.zeros((2, *spectrum.shape), np.float32)
        """The recent and the lasting numerator."""
        self._denominator = np.zeros(len(spectrum) // 2, np.float32)
        self._learn(spectrum, 0.0, (1.0, 1.0))

    def measure(self, grey: Array, box: Box) -> tuple[float, Callable[[float], None]]:
        """By how many steps the target differs from `box`, and a call that learns some steps."""
        sample = self._sample(grey, box)
        spectrum = self._fourier @ (sample @ self._basis if self._compressed else sample)
        fits = _respond(self._numerator, spectrum, self._denominator) @ self._inverse
        level = float(self._trials[fits.argmax()]) if fits.any() else 0.0

        def learn(level: float) -> None:
            full = self._fourier @ sample if self._compressed else spectrum
            self._learn(full, level, (_RATE, _LASTING_RATE))

        return level, learn

    def _sample(self, grey: Array, box: Box) -> Array:
        """A row of features for each step."""
        width, height = self._size
        extent = (box.w * _REACH * _MARGIN, box.h * _REACH * _MARGIN)
        patch = read_patch(grey, box.centre, extent, (2 * width, 2 * height))
        patches = cv2.remap(patch, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        features = harmonics(patches.reshape(-1, height, width))
        return features.swapaxes(0, 1).reshape(len(self._levels), -1)

    def _learn(self, spectrum: Array, level: float, rates: tuple[float, float]) -> None:
        """Moving the label to the step that was found saves sampling the image again there."""
        _blend(self._templates, self._denominator, spectrum, level, rates)
        if not self._compressed:
            self._numerator = self._templates[0] + _LASTING_SHARE * self._templates[1]
        elif self._updates % _FACTORISE_EVERY == 0:
            # The numerator's rows span all that it responds to.
            numerator = self._templates[0] + _LASTING_SHARE * self._templates[1]
            self._basis = np.linalg.qr(numerator.T)[0]
            self._numerator = numerator @ self._basis
        self._updates += 1


def _maps(size: tuple[int, int], steps: Steps) -> tuple[Array, Array]:
    """Where in the patch that was read each pixel of each sample lies."""
    width, height = size
    level = (np.arange(steps.boxes) - steps.boxes // 2)[:, None, None]
    x = (np.arange(width) - (width - 1) / 2) * np.exp(level * steps.log_width)
    y = (np.arange(height) - (height - 1) / 2)[:, None] * np.exp(level * steps.log_height)
    across, down = np.broadcast_arrays(2 * x / _REACH + width - 0.5, 2 * y / _REACH + height - 0.5)
    return across.reshape(-1, width).astype("f4"), down.reshape(-1, width).astype("f4")


@cache
def _waves(boxes: int) -> tuple[Array, Array, Array, Array]:
    """The steps and their tapered transform, then finer steps and the inverse transform to those.

    So short a transform is quickest as a matrix. A spectrum has real rows, then imaginary ones.
    """
    half = boxes // 2
    levels = np.arange(-half, half + 1)
    trials = np.linspace(-half, half, 2 * half * _SUBSTEPS + 1)
    phases = (2 * np.pi / boxes * np.outer(np.arange(1, half + 1), at) for at in (levels, trials))
    forward, inverse = (np.vstack([np.cos(one), -np.sin(one)]) for one in phases)
    width = 2 * np.pi / boxes * _LABEL_WIDTH
    label = np.exp(-0.5 * (width * np.tile(np.arange(1, half + 1), 2)[:, None]) ** 2)
    taper = np.hanning(boxes + 2)[1:-1]
    return levels, (forward * taper).astype("f4"), trials, (inverse * label).astype("f4")


@kernel
def _respond(numerator: Array, spectrum: Array, denominator: Array) -> Array:
    half, response = len(denominator), np.empty(len(spectrum), np.float32)
    for k in range(half):
        a, b, c, d = spectrum[k], spectrum[half + k], numerator[k], numerator[half + k]
        real = imaginary = np.float32(0)
        for at in range(len(a)):
            real += a[at] * c[at] + b[at] * d[at]
            imaginary += b[at] * c[at] - a[at] * d[at]
        response[k] = real / (denominator[k] + _RIDGE)
        response[half + k] = imaginary / (denominator[k] + _RIDGE)
    return response


@kernel
def _blend(
    templates: Array, denominator: Array, spectrum: Array, level: float, rates: tuple[float, float]
) -> None:
    half = len(denominator)
    for k in range(half):
        phase = 2 * np.pi * (k + 1) * level / (2 * half + 1)
        cos, sin = np.float32(np.cos(phase)), np.float32(np.sin(phase))
        a, b, power = spectrum[k], spectrum[half + k], np.float32(0)
        for which in range(2):
            real, imaginary = templates[which, k], templates[which, half + k]
            rate = np.float32(rates[which])
            for at in range(len(a)):
                real[at] += rate * (a[at] * cos - b[at] * sin - real[at])
                imaginary[at] += rate * (a[at] * sin + b[at] * cos - imaginary[at])
        for at in range(len(a)):
            power += a[at] * a[at] + b[at] * b[at]
        denominator[k] += rates[0] * (power - denominator[k])
