"""Corners spread over an image and its pyramid, with oriented 256-bit descriptors.

Saved maps hold the descriptors, so they are made of bit-exact steps only, and a change to
`SCALE`, the blur or the pattern needs a new version of the map file.
"""

from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

SCALE = 1.3
LEVELS = 6

_RADIUS = 15
_TURNS = 64
_MARGIN = 8
_WEAKEST = 0.25
_OVER_NOISE = 0.03
_PER_CELL = 5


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
    draws[:, 2] = draws[:, 0] + draws[:, 2] // 6
    pairs = draws.reshape(-1, 2, 2)
    inside = ((pairs**2).sum(axis=2) <= 14**2).all(axis=1)
    length = np.abs(draws[:, 1] - draws[:, 3])
    points = pairs[inside & (length >= 4) & (length <= 14)][:256].reshape(-1, 2) @ (1, 1j)
    turned = np.exp(2j * np.pi * np.arange(_TURNS) / _TURNS)[:, None] * points
    return np.rint(np.stack([turned.real, turned.imag], axis=2)).astype(np.int32)


_PATTERNS = _turned_patterns()
_y, _x = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 2]
_MOMENTS = (np.stack([_x, _y]) * (_x**2 + _y**2 <= _RADIUS**2)).astype(np.int16)
_PAD = _RADIUS + 1


class Extractor:
    """One 8-bit grey image's pyramid, shared by detection and description."""

    def __init__(self, grey: Array) -> None:
        self._grey = grey
        self._layers = []
        self._steps = np.empty((LEVELS, 2))
        full = np.array(grey.shape[::-1])
        layer = grey if grey.size else np.zeros((1, 1), np.uint8)
        for level in range(LEVELS):
            width, height = (max(1, round(side / SCALE**level)) for side in full.tolist())
            if level:
                layer = cv2.resize(layer, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
            smooth = cv2.GaussianBlur(layer, (5, 5), 0)
            self._layers.append(cv2.copyMakeBorder(smooth, *[_PAD] * 4, cv2.BORDER_REPLICATE))
            self._steps[level] = np.maximum(full, 1) / (width, height)

    def detect(self, count: int = 1000) -> Features:
        """At most `count` features, strongest first."""
        weakest = max(_WEAKEST, _OVER_NOISE * _noise(self._grey) ** 2)
        found = []
        left = count
        for level in reversed(range(LEVELS)):
            share = SCALE**-level / sum(SCALE**-finer for finer in range(level + 1))
            layer = self._layers[level]
            corners = _spread(_corners(layer, weakest), layer.shape, round(left * share))
            corners[:, :2] = (corners[:, :2] + 0.5) * self._steps[level] - 0.5
            found.append(np.column_stack([corners, np.full(len(corners), level, np.float32)]))
            left -= len(corners)
        rows = np.concatenate(found)
        rows = rows[np.argsort(-rows[:, 2], kind="stable")]
        pixels, levels = np.ascontiguousarray(rows[:, :2]), rows[:, 3].astype(np.uint8)
        return Features(pixels, levels, self.describe(pixels, levels))

    def describe(self, pixels: Array, levels: Array) -> Array:
        """A descriptor for every pixel. One outside the image gets that of the nearest inside."""
        levels = np.clip(levels, 0, LEVELS - 1).astype(np.intp)
        places = np.floor((np.nan_to_num(pixels).reshape(-1, 2) + 0.5) / self._steps[levels])
        descriptors = np.empty((len(levels), 32), np.uint8)
        for level, layer in enumerate(self._layers):
            rows = np.flatnonzero(levels == level)
            if len(rows):
                last = np.array(layer.shape[::-1]) - 2 * _PAD - 1
                centres = places[rows].clip(0, last).astype(np.int64) + _PAD
                descriptors[rows] = _describe(layer, centres, _MOMENTS, _PATTERNS)
        return descriptors


def warm_up() -> None:
    Extractor(
        np.random.RandomState(0).randint(0, 255, (8, 8), np.uint8).repeat(8, 0).repeat(8, 1)
    ).detect()


def _noise(grey: Array) -> float:
    """The standard deviation of the pixels' noise, from a sample of 2 by 2 blocks."""
    a, b = grey[:-1:8, :-1:8].astype(np.int16), grey[:-1:8, 1::8]
    mixed = np.abs(a - b - grey[1::8, :-1:8] + grey[1::8, 1::8])
    return float(np.median(mixed)) * 0.74 if mixed.size else 0.0


def _spread(corners: Array, shape: tuple[int, ...], count: int) -> Array:
    """Takes every grid cell's strongest corner, then every cell's second, and so on."""
    if len(corners) <= count:
        return corners
    side = np.sqrt(shape[0] * shape[1] * _PER_CELL / max(count, 1))
    corners = corners[np.argsort(-corners[:, 2], kind="stable")]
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
def _corners(layer: Array, weakest: float) -> Array:
    """Rows (x, y, strength): the peaks of the structure tensor's smaller eigenvalue."""
    height, width = layer.shape
    corners = np.empty((height * width // 4, 3), np.float32)
    products = np.zeros((5, 3 * width), np.float32)
    sums = np.empty(3 * width, np.float32)
    strengths = np.zeros((3, width), np.float32)
    peaks = np.zeros(width, np.uint8)
    edge = _PAD + _MARGIN
    count = 0
    for y in range(edge - 3, height - edge + 3):
        _multiply(layer[y - 1], layer[y], layer[y + 1], products[y % 5])
        _strength(products, y, sums, strengths[y % 3])
        if y < edge + 3:
            continue
        above, line, below = strengths[(y - 2) % 3], strengths[(y - 1) % 3], strengths[y % 3]
        for x in range(width - 2):
            here = line[x + 1]
            peaks[x] = (
                (here > np.float32(weakest))
                & (here > line[x])
                & (here >= line[x + 2])
                & (here > above[x])
                & (here > above[x + 1])
                & (here > above[x + 2])
                & (here >= below[x])
                & (here >= below[x + 1])
                & (here >= below[x + 2])
            )
        for x in range(edge - 4, width - edge - 4):
            if peaks[np.uint32(x)]:
                here, left, right = line[x + 1], line[x], line[x + 2]
                up, down = above[x + 1], below[x + 1]
                corners[count, 0] = x + 4 - _PAD + (right - left) / (4 * here - 2 * (left + right))
                corners[count, 1] = y - 3 - _PAD + (down - up) / (4 * here - 2 * (up + down))
                corners[count, 2] = here
                count += 1
    return corners[:count]


@kernel
def _multiply(above: Array, line: Array, below: Array, products: Array) -> None:
    """The gradient's three products, one after another, shifted left by a pixel."""
    width = len(line)
    xx, xy, yy = products[:width], products[width : 2 * width], products[2 * width :]
    for x in range(width - 2):
        dx = np.float32(line[x + 2]) - np.float32(line[x])
        dy = np.float32(below[x + 1]) - np.float32(above[x + 1])
        xx[x], xy[x], yy[x] = dx * dx, dx * dy, dy * dy


@kernel
def _strength(products: Array, y: int, sums: Array, strengths: Array) -> None:
    """The strengths of row y - 2, shifted left by three pixels."""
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
        strengths[x] = (p + r - gap) * np.float32(1 / 512)


@kernel
def _describe(layer: Array, centres: Array, moments: Array, patterns: Array) -> Array:
    width = layer.shape[1]
    flat = layer.reshape(-1)
    descriptors = np.empty((len(centres), 32), np.uint8)
    for index in range(len(centres)):
        centre = centres[index, 1] * width + centres[index, 0]
        mx = my = np.int32(0)
        for row in range(2 * _RADIUS + 1):
            start = centre + (row - _RADIUS) * width - _RADIUS
            for column in range(2 * _RADIUS + 2):
                value = np.int32(flat[np.uint64(start + column)])
                mx = np.int32(mx + value * moments[0, row, column])
                my = np.int32(my + value * moments[1, row, column])
        turn = int(np.floor(np.arctan2(float(my), float(mx)) * (_TURNS / (2 * np.pi)) + 0.5))
        pattern = patterns[turn % _TURNS]
        for byte in range(32):
            bits = 0
            for bit in range(8):
                at = 16 * byte + 2 * bit
                first = flat[np.uint64(centre + pattern[at, 1] * width + pattern[at, 0])]
                second = flat[np.uint64(centre + pattern[at + 1, 1] * width + pattern[at + 1, 0])]
                bits |= (first < second) << bit
            descriptors[index, byte] = bits
    return descriptors
