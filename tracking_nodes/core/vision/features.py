"""Corners spread over an image and its pyramid, with oriented 256-bit descriptors.

OpenCV's ORB does not spread its corners, nor promise the same bits in every version.
Saved maps hold the descriptors, so they are made of bit-exact steps only, and a change to
`SCALE`, the blur or the pattern needs a new version of the map file.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

SCALE = 1.3
"""Between pyramid levels. Less matches better across sizes, but needs more levels."""
LEVELS = 6
"""They span a factor of 3.7 in size, which bounds the change of distance that still matches."""

_RADIUS = 15
"""Pixels. It gives ORB's patch of 31 by 31."""
_PAD = _RADIUS + 1
_ROW = 2 * _PAD
_ORIENTATIONS = 64
"""Precomputed rotations of the pattern. Rounding to one moves a sample by under a pixel."""
_MARGIN = 8
"""Pixels from a level's border without corners, whose patches would be largely padding."""
# Strengths are squared grey levels a pixel.
_MIN_STRENGTH = 0.35
_MAX_NOISE_THRESHOLD = 25.0
"""A cap on the noise threshold, since fine texture is mistaken for noise."""
_NOISE_FACTOR = 3.0
"""One threshold on strength, times the pixels' noise variance. Less admits corners of noise."""
_QUARTILE_FACTOR = 15.0
"""Another, times the lower quartile of a level's strengths. The lower of the two applies."""
_EDGE_PENALTY = 1.1
"""1 gives Shi and Tomasi's smaller eigenvalue. A little more rejects bumps along an edge."""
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
_y, _x = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 2]
_MOMENTS = (np.stack([_x, _y]) * (_x**2 + _y**2 <= _RADIUS**2)).astype(np.int16).reshape(2, -1)


class Extractor:
    """One 8-bit grey image's pyramid, shared by detection and description."""

    def __init__(self, grey: Array) -> None:
        layer = grey if grey.size else np.zeros((1, 1), np.uint8)
        self._grey = layer
        full = np.array(layer.shape[::-1])
        self._sizes = np.rint(full / SCALE ** np.arange(LEVELS)[:, None]).clip(1).astype(np.int64)
        self._steps = full / self._sizes
        # The levels lie one below another, so that one table of offsets serves them all.
        self._tops = np.cumsum([0, *(self._sizes[:, 1] + 2 * _PAD)])
        self._sheet = np.empty((self._tops[-1], full[0] + 2 * _PAD), np.uint8)
        for level, (width, height) in enumerate(self._sizes.tolist()):
            if level:
                layer = cv2.resize(layer, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
            smooth = cv2.GaussianBlur(layer, (5, 5), 0)
            padded = self._layer(level)[:, : width + 2 * _PAD]
            cv2.copyMakeBorder(smooth, _PAD, _PAD, _PAD, _PAD, cv2.BORDER_REPLICATE, padded)

    def detect(self, count: int = 1000) -> Features:
        """At most `count` features, strongest first."""
        noise = min(_NOISE_FACTOR * _noise(self._grey) ** 2, _MAX_NOISE_THRESHOLD)
        found = []
        for level in reversed(range(LEVELS)):
            width, height = self._sizes[level].tolist()
            corners, samples = _corners(self._layer(level), width + 2 * _PAD)
            # Either measure of noise can be far too high: one in fine texture, one in dense.
            floor = min(noise / SCALE ** (1.5 * level), _QUARTILE_FACTOR * _lower_quartile(samples))
            corners = corners.compress(corners[:, 2] > floor, axis=0)
            share = SCALE**-level / sum(SCALE**-finer for finer in range(level + 1))
            corners = _spread(corners, width * height, round(count * share))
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
        corners = (self._tops[levels] + y + _PAD - _RADIUS) * stride + x + _PAD - _RADIUS
        return _describe(self._sheet.ravel(), stride, corners, _MOMENTS, _offsets(stride))

    def _layer(self, level: int) -> Array:
        return self._sheet[self._tops[level] : self._tops[level + 1]]


def warm_up() -> None:
    Extractor(np.zeros((32, 32), np.uint8)).detect()
    _ranks(np.zeros(1, np.int64))


@lru_cache(maxsize=4)
def _offsets(stride: int) -> Array:
    """The patterns as distances from a patch's top left pixel."""
    return ((_PATTERNS + _RADIUS) @ (1, stride)).astype(np.uint32)


def _lower_quartile(values: Array) -> float:
    return float(np.partition(values, len(values) // 4)[len(values) // 4]) if len(values) else 0.0


def _noise(grey: Array) -> float:
    """The standard deviation of the pixels' noise, from a sample of 2 by 2 blocks."""
    a, b = grey[:-1:8, :-1:8].astype(np.int16), grey[:-1:8, 1::8]
    mixed = np.abs(a - b - grey[1::8, :-1:8] + grey[1::8, 1::8])
    return float(mixed.mean()) * 0.63 if mixed.size else 0.0


def _spread(corners: Array, area: int, count: int) -> Array:
    """Takes every grid cell's strongest corner, then every cell's second, and so on."""
    if len(corners) <= count:
        return corners
    side = np.sqrt(area * _PER_CELL / max(count, 1))
    # Positive floats order as their bits do, and 16-bit keys sort in linear time.
    weakness = ~(corners[:, 2].view(np.uint32) >> 15).astype(np.uint16)
    corners = corners.take(np.argsort(weakness, kind="stable"), axis=0)
    column, row = (corners[:, :2] / side).astype(np.int64).T
    ranks = _ranks(row * (column.max() + 1) + column)
    return corners[np.argsort(ranks, kind="stable")[:count]]


@kernel
def _ranks(cells: Array) -> Array:
    seen = np.zeros(cells.max() + 1, np.uint16)
    ranks = np.empty(len(cells), np.uint16)
    for index in range(len(cells)):
        ranks[index] = seen[cells[index]]
        seen[cells[index]] += 1
    return ranks


@kernel
def _corners(layer: Array, width: int) -> tuple[Array, Array]:
    """Rows (x, y, strength): the peaks of the structure tensor's smaller eigenvalue.

    Also a sparse sample of that strength, peak or not.
    """
    height = len(layer)
    samples = np.empty(height * width // 128, np.float32)
    corners = np.empty((height * width // 4, 3), np.float32)
    products = np.zeros((5, 3 * width), np.float32)
    sums = np.empty(3 * width, np.float32)
    strengths = np.zeros((3, width), np.float32)
    peaks = np.zeros(width + 8 - width % 8, np.uint8)
    eights = peaks.view(np.uint64)
    columns = np.empty(width, np.uint32)
    edge = _PAD + _MARGIN
    count = sampled = 0
    for y in range(edge - 3, height - edge + 3):
        _multiply(layer[y - 1], layer[y], layer[y + 1], products[y % 5])
        _strength(products, y, sums, strengths[y % 3])
        if y < edge + 3:
            continue
        above, line, below = strengths[(y - 2) % 3], strengths[(y - 1) % 3], strengths[y % 3]
        for x in range(width - 2):
            here = line[x + 1]
            peaks[x] = (
                (here > np.float32(_MIN_STRENGTH))
                & (here > line[x])
                & (here >= line[x + 2])
                & (here > above[x])
                & (here > above[x + 1])
                & (here > above[x + 2])
                & (here >= below[x])
                & (here >= below[x + 1])
                & (here >= below[x + 2])
            )
        first, last = edge - 4, width - edge - 4
        found = 0
        for eight in range(first // 8, last // 8 + 1):
            if eights[eight]:
                for x in range(8 * eight, 8 * eight + 8):
                    columns[np.uint32(found)] = x
                    found += peaks[np.uint32(x)]
        for x in columns[:found]:
            if first <= x < last:
                here, left, right = line[x + 1], line[x], line[x + 2]
                up, down = above[x + 1], below[x + 1]
                corners[count, 0] = x + 4 - _PAD + (right - left) / (4 * here - 2 * (left + right))
                corners[count, 1] = y - 3 - _PAD + (down - up) / (4 * here - 2 * (up + down))
                corners[count, 2] = here
                count += 1
        if y % 12 == 0:
            for x in range(first, last, 12):
                samples[sampled] = line[x]
                sampled += 1
    return corners[:count], samples[:sampled]


@kernel
def _multiply(above: Array, line: Array, below: Array, products: Array) -> None:
    """The gradient's three products, one after another, shifted left by a pixel."""
    width = len(products) // 3
    xx, xy, yy = products[:width], products[width : 2 * width], products[2 * width :]
    for x in range(width - 2):
        dx = np.float32(line[x + 2]) - np.float32(line[x])
        dy = np.float32(below[x + 1]) - np.float32(above[x + 1])
        xx[x], xy[x], yy[x] = dx * dx, dx * dy, dy * dy


@kernel
def _strength(products: Array, y: int, sums: Array, strengths: Array) -> None:
    """The strengths of row y - 2, shifted left by three pixels. Bumps along an edge score low."""
    width = len(strengths)
    a, b, c = products[(y - 4) % 5], products[(y - 3) % 5], products[(y - 2) % 5]
    d, e = products[(y - 1) % 5], products[y % 5]
    for x in range(3 * width):
        sums[x] = a[x] + e[x] + np.float32(2) * (b[x] + c[x] + d[x])
    xx, xy, yy = sums[:width], sums[width : 2 * width], sums[2 * width :]
    for x in range(width - 4):
        p = xx[x] + xx[x + 4] + np.float32(2) * (xx[x + 1] + xx[x + 2] + xx[x + 3])
        q = xy[x] + xy[x + 4] + np.float32(2) * (xy[x + 1] + xy[x + 2] + xy[x + 3])
        r = yy[x] + yy[x + 4] + np.float32(2) * (yy[x + 1] + yy[x + 2] + yy[x + 3])
        gap = np.sqrt((p - r) * (p - r) + np.float32(4) * q * q)
        strengths[x] = (p + r - np.float32(_EDGE_PENALTY) * gap) * np.float32(1 / 512)


@kernel
def _describe(sheet: Array, stride: int, corners: Array, moments: Array, offsets: Array) -> Array:
    descriptors = np.empty((len(corners), 32), np.uint8)
    values = np.empty(moments.shape[1], np.int16)
    for index in range(len(corners)):
        patch = sheet[corners[index] :]
        for row in range(2 * _RADIUS + 1):
            for column in range(_ROW):
                values[row * _ROW + column] = patch[np.uint64(row * stride + column)]
        mx = my = np.int32(0)
        for at in range(len(values)):
            mx = np.int32(mx + values[at] * moments[0, at])
            my = np.int32(my + values[at] * moments[1, at])
        turn = int(np.floor(np.arctan2(float(my), float(mx)) * (_ORIENTATIONS / (2 * np.pi)) + 0.5))
        pairs = offsets[turn % _ORIENTATIONS]
        for byte in range(32):
            bits = 0
            for bit in range(8):
                at = 16 * byte + 2 * bit
                bits |= (patch[pairs[at]] < patch[pairs[at + 1]]) << bit
            descriptors[index, byte] = bits
    return descriptors
