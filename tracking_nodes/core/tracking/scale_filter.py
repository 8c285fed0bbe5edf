"""A one-dimensional correlation filter over sizes (Danelljan et al., fDSST)."""

import math

import numpy as np
from scipy import fft

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.hog import CELL, hog
from tracking_nodes.core.tracking.patch import read_patch

_SAMPLES = 17
_STEP = 1.02 ** (33 / _SAMPLES)
_FINE = 8 * _SAMPLES
_AREA = 512
_LABEL_WIDTH = _SAMPLES / 16
_RATE = 0.025
_RIDGE = 0.01

_LEVELS = np.arange(_SAMPLES) - _SAMPLES // 2
_FACTORS = _STEP**_LEVELS
_WINDOW = np.hanning(_SAMPLES + 2)[1:-1].astype(np.float32)


class ScaleFilter:
    def __init__(self, pixels: Array, box: Box) -> None:
        shrink = math.sqrt(_AREA / (box.w * box.h))
        width, height = (min(max(round(side * shrink / CELL), 2), 16) for side in (box.w, box.h))
        self._size = (width * CELL, height * CELL)
        self._numerator, self._denominator = self._fit(self.sample(pixels, box), 1.0)

    def sample(self, pixels: Array, box: Box) -> Array:
        """The spectrum, along the sizes, of the features at 17 sizes round `box`."""
        # The image is read once, for the largest size; the others are cut from that.
        reach = _FACTORS[-1]
        size = (2 * self._size[0], 2 * self._size[1])
        largest = read_patch(pixels, box.centre, (box.w * reach, box.h * reach), size)
        if largest.ndim == 3:
            grey = largest @ np.array([0.114, 0.587, 0.299], np.float32)
        else:
            grey = largest.astype(np.float32)
        patches = np.empty((_SAMPLES, self._size[1], self._size[0]), np.uint8)
        _zoom(grey, _FACTORS / reach, patches)
        return fft.rfft(hog(patches).reshape(_SAMPLES, -1) * _WINDOW[:, None], axis=0)

    def growth(self, sample: Array) -> float:
        """By what factor the target is larger than the box that `sample` was taken round."""
        spectrum = (self._numerator * sample).sum(axis=1) / (self._denominator + _RIDGE)
        peak = int(fft.irfft(spectrum, _FINE).argmax())
        return _STEP ** (((peak + _FINE // 2) % _FINE - _FINE // 2) * _SAMPLES / _FINE)

    def learn(self, sample: Array, growth: float) -> None:
        numerator, denominator = self._fit(sample, growth)
        self._numerator += _RATE * (numerator - self._numerator)
        self._denominator += _RATE * (denominator - self._denominator)

    @staticmethod
    def _fit(sample: Array, growth: float) -> tuple[Array, Array]:
        """Moving the label to the size that was found saves sampling the image again there."""
        label = np.exp(-0.5 * ((_LEVELS - math.log(growth, _STEP)) / _LABEL_WIDTH) ** 2)
        wanted = fft.rfft(fft.ifftshift(label).astype(np.float32))
        return wanted[:, None] * sample.conj(), (sample.real**2 + sample.imag**2).sum(axis=1)


@kernel
def _zoom(grey: Array, shares: Array, patches: Array) -> None:
    """Fills each patch from the middle `share` of `grey`, bilinearly."""
    height, width = grey.shape
    rows, columns = patches.shape[1], patches.shape[2]
    for index in range(len(shares)):
        for row in range(rows):
            y = ((row + 0.5) / rows - 0.5) * height * shares[index] + (height - 1) / 2
            top = min(int(y), height - 2)
            for column in range(columns):
                x = ((column + 0.5) / columns - 0.5) * width * shares[index] + (width - 1) / 2
                left = min(int(x), width - 2)
                upper = grey[top, left] + (grey[top, left + 1] - grey[top, left]) * (x - left)
                lower = grey[top + 1, left] * (left + 1 - x) + grey[top + 1, left + 1] * (x - left)
                patches[index, row, column] = int(upper + (lower - upper) * (y - top) + 0.5)
