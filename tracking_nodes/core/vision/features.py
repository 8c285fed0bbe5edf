"""Corners spread over an image and its pyramid, with oriented 256-bit descriptors.

OpenCV's ORB does not spread its corners, nor promise the same bits in every version.
Saved maps hold the descriptors, so they are made of bit-exact steps only, and a change to
`SCALE`, the blur or the pattern needs a new version of the map file.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.vision import feature_kernels as kernels
from tracking_nodes.core.vision.feature_kernels import PAD, RADIUS
from tracking_nodes.core.vision.klt import replicate_border

SCALE = 1.3
"""Between pyramid levels. Less matches better across sizes, but needs more levels."""
LEVELS = 6
"""They span a factor of 3.7 in size, which bounds the change of distance that still matches."""

_ORIENTATIONS = 64
"""Precomputed rotations of the pattern. Rounding to one moves a sample by under a pixel."""
# Strengths are squared grey levels a pixel.
_MAX_NOISE_THRESHOLD = 25.0
"""A cap on the noise threshold, since fine texture is mistaken for noise."""
_NOISE_FACTOR = 3.0
"""One threshold on strength, times the pixels' noise variance. Less admits corners of noise."""
_QUARTILE_FACTOR = 15.0
"""Another, times the lower quartile of a level's strengths. The lower of the two applies."""
_PER_CELL = 8
"""Corners per cell of the grid, on average. Fewer spread them more evenly, but take weaker ones."""


class Features(NamedTuple):
    pixels: Array
    """float32 (n, 2), in the full-size image."""
    levels: Array
    """uint8 (n,). A feature is `SCALE ** level` times as large, and as uncertain, as at 0."""
    descriptors: Array
    """uint8 (n, 32)."""


def _turned_patterns() -> Array:
    """For each of the turns, the (x, y) of 256 pairs of pixels to compare.

    A turned patch always brightens along x, so pairs lie across it, where either may be brighter.
    """
    draws = np.random.RandomState(0).randint(-14, 15, (4000, 4))
    draws[:, 2] = draws[:, 0] + np.rint(draws[:, 2] / 3)
    pairs = draws.reshape(-1, 2, 2)
    inside = ((pairs**2).sum(axis=2) <= 14**2).all(axis=1)
    length = np.abs(draws[:, 1] - draws[:, 3])
    points = pairs[inside & (length >= 3) & (length <= 9)][:256].reshape(-1, 2) @ (1, 1j)
    turned = np.exp(2j * np.pi * np.arange(_ORIENTATIONS) / _ORIENTATIONS)[:, None] * points
    return np.rint(np.stack([turned.real, turned.imag], axis=2)).astype(np.int32)


_PATTERNS = _turned_patterns()


class Extractor:
    """One 8-bit grey image's pyramid, shared by detection and description."""

    def __init__(self, grey: Array) -> None:
        layer = grey if grey.size else np.zeros((1, 1), np.uint8)
        self._grey = layer
        full = np.array(layer.shape[::-1])
        self._sizes = np.rint(full / SCALE ** np.arange(LEVELS)[:, None]).clip(1).astype(np.int64)
        self._steps = full / self._sizes
        # The levels lie one below another, so that one table of offsets serves them all.
        self._tops = np.cumsum([0, *(self._sizes[:, 1] + 2 * PAD)])
        self._sheet = np.empty((self._tops[-1], full[0] + 2 * PAD), np.uint8)
        for level, (width, height) in enumerate(self._sizes.tolist()):
            if level:
                layer = cv2.resize(layer, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
            padded = self._layer(level)[:, : width + 2 * PAD]
            cv2.GaussianBlur(layer, (5, 5), 0, padded[PAD:-PAD, PAD:-PAD])
            replicate_border(padded, PAD)

    def detect(self, count: int = 1000) -> Features:
        """At most `count` features, strongest first."""
        noise = min(_NOISE_FACTOR * _noise(self._grey) ** 2, _MAX_NOISE_THRESHOLD)
        found = []
        for level in reversed(range(LEVELS)):
            width, height = self._sizes[level].tolist()
            corners, samples = kernels.corners(self._layer(level), width)
            # Either measure of noise can be far too high: one in fine texture, one in dense.
            floor = min(noise / SCALE ** (1.5 * level), _QUARTILE_FACTOR * _lower_quartile(samples))
            share = SCALE**-level / sum(SCALE**-finer for finer in range(level + 1))
            wanted = round(count * share)
            side = math.sqrt(width * height * _PER_CELL / max(wanted, 1))
            corners = kernels.spread(corners, floor, width, height, side, wanted)
            corners[:, :2] = (corners[:, :2] + 0.5) * self._steps[level] - 0.5
            found.append(np.column_stack([corners, np.full(len(corners), level, np.float32)]))
            count -= len(corners)
        rows = np.concatenate(found)
        rows = rows[np.argsort(-rows[:, 2], kind="stable")]
        pixels, levels = np.ascontiguousarray(rows[:, :2]), rows[:, 3].astype(np.uint8)
        return Features(pixels, levels, self.describe(pixels, levels))

    def describe(self, pixels: Array, levels: Array) -> Array:
        """A descriptor for every pixel. One outside the image gets that of the nearest inside."""
        levels = np.clip(levels, 0, LEVELS - 1).astype(np.intp)
        places = (np.nan_to_num(pixels).reshape(-1, 2) + 0.5) / self._steps[levels]
        x, y = places.clip(0, self._sizes[levels] - 1).astype(np.int64).T
        stride = self._sheet.shape[1]
        corners = (self._tops[levels] + y + PAD - RADIUS) * stride + x + PAD - RADIUS
        return kernels.describe(self._sheet.ravel(), stride, corners, _offsets(stride))

    def _layer(self, level: int) -> Array:
        return self._sheet[self._tops[level] : self._tops[level + 1]]


def warm_up() -> None:
    Extractor(np.zeros((32, 32), np.uint8)).detect()


@lru_cache(maxsize=4)
def _offsets(stride: int) -> Array:
    """The patterns as distances from a patch's top left pixel."""
    return ((_PATTERNS + RADIUS) @ (1, stride)).astype(np.uint32)


def _lower_quartile(values: Array) -> float:
    return float(np.partition(values, len(values) // 4)[len(values) // 4]) if len(values) else 0.0


def _noise(grey: Array) -> float:
    """The standard deviation of the pixels' noise, from a sample of 2 by 2 blocks."""
    a, b = grey[:-1:8, :-1:8].astype(np.int16), grey[:-1:8, 1::8]
    mixed = np.abs(a - b - grey[1::8, :-1:8] + grey[1::8, 1::8])
    return float(mixed.mean()) * 0.63 if mixed.size else 0.0
