"""What stands out in one frame: points, and streaks."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from tracking_nodes.core.arrays import Array

FWHM = 2.355
"""Sigmas."""

_OUTLINE = 0.6
"""A blob reaches down to this share of the threshold."""
_SHORTEST, _SLENDER = 20.0, 6.0
"""A streak's least length: in a star's sigmas, and in its own breadths."""
_UNBROKEN = 0.8
_SPIKE_VARIANCE = 0.25
"""Of two by two hot pixels."""


class Blob(NamedTuple):
    place: Array
    """x and y. The first pixel's centre is (0, 0)."""
    snr: float
    softness: float
    """About 0 for a spike, and 1 for a spot as wide as a star."""
    length: float
    breadth: float
    angle: float
    """Of its length, from x towards y."""

    @property
    def half(self) -> Array:
        """From its middle to one end."""
        return self.length / 2 * np.array([math.cos(self.angle), math.sin(self.angle)])


def find_blobs(
    image: Array, sigmas: Array, threshold: float, width: float, most: int
) -> list[Blob]:
    """The clearest first. `image` shows spots of sigma `width`, smoothed by as much again."""
    inside = sigmas > _OUTLINE * threshold
    inside[[0, -1]] = inside[:, [0, -1]] = False
    count, labels = cv2.connectedComponents(inside.view(np.uint8))
    pixels = np.flatnonzero(inside)
    owners, heights = labels.flat[pixels] - 1, sigmas.flat[pixels]
    if not len(pixels):
        return []
    order = np.lexsort((heights, owners))
    tops = pixels[order[np.cumsum(np.bincount(owners)) - 1]]
    y, x = np.divmod(pixels, image.shape[1])

    def mean(values: Array, weights: Array) -> Array:
        return np.bincount(owners, values * weights, count - 1) / np.bincount(owners, weights)

    light = (image.flat[pixels] * (1 - _OUTLINE * threshold / heights.astype(float))) ** 2 + 1e-9
    places = np.column_stack([mean(x, light), mean(y, light)])
    # The outline alone gives the shape, so that a bright star on a streak does not shorten it.
    even = np.ones(len(pixels))
    middles = np.column_stack([mean(x, even), mean(y, even)])
    dx, dy = x - middles[owners, 0], y - middles[owners, 1]
    xx, yy, xy = mean(dx * dx, even), mean(dy * dy, even), mean(dx * dy, even)
    half = np.hypot((xx - yy) / 2, xy)
    length, breadth = (np.sqrt(12 * ((xx + yy) / 2 + side * half) + 1) for side in (1, -1))
    places = np.where((length > _SHORTEST * width)[:, None], middles, places)
    beside = np.mean([image.flat[tops + step] for step in (1, -1, len(image.T), -len(image.T))], 0)
    softness = _softness(beside / image.flat[tops], width)
    snr, angle = sigmas.flat[tops], np.arctan2(2 * xy, xx - yy) / 2
    best = np.argsort(-snr, kind="stable")[: min(most, np.count_nonzero(snr > threshold))]
    table = np.column_stack([snr, softness, length, breadth, angle])[best].tolist()
    return [Blob(place, *row) for place, row in zip(places[best], table, strict=True)]


def as_streak(blob: Blob, image: Array, width: float) -> Blob | None:
    """With its true ends, if it is long, unbroken and as soft across as a star."""
    if blob.length < max(_SHORTEST * width, _SLENDER * blob.breadth):
        return None
    # Stars that touch it pull its outline aside, so a line is fitted to its ridge.
    steps, sides = np.arange(-blob.length, blob.length), np.arange(-4, 5) * math.ceil(width)
    inner = np.abs(steps) < 0.45 * blob.length
    ridge = sides[_strip(image, blob, steps[inner], sides).argmax(0)]
    slope, offset = np.polyfit(steps[inner], ridge, 1)
    close = np.abs(ridge - slope * steps[inner] - offset)
    slope, offset = np.polyfit(steps[inner], ridge, 1, w=1 / (1 + close**2))
    place = blob.place + offset * np.array([-math.sin(blob.angle), math.cos(blob.angle)])
    blob = blob._replace(place=place, angle=blob.angle + math.atan(slope))
    strip = _strip(image, blob, steps, np.arange(-3, 4))
    profile = np.median(strip[:, inner], axis=1)
    top = int(profile[1:-1].argmax()) + 1
    lit = strip[top - 1 : top + 2].max(0) > profile[top] / 3
    if profile[top] <= 0 or lit[inner].mean() < _UNBROKEN:
        return None
    if _softness(profile[[top - 1, top + 1]].mean() / profile[top], width) < 0.5:
        return None
    # It ends at the first dark stretch either side of the middle.
    dark = np.convolve(lit, np.ones(9), "same") < 4.5
    first = steps[dark & (steps < 0) & ~inner].max(initial=steps[0])
    last = steps[dark & (steps > 0) & ~inner].min(initial=steps[-1])
    middle = blob.place + blob.half * (first + last) / blob.length
    return blob._replace(place=middle, length=float(last - first - 1), breadth=FWHM * width)


def _strip(image: Array, blob: Blob, steps: Array, sides: Array) -> Array:
    """The image along the blob: a row for each of `sides`."""
    at = complex(*blob.place) + (steps + 1j * sides[:, None]) * np.exp(1j * blob.angle)
    return map_coordinates(image, [at.imag, at.real], order=1)


def _softness(ratio: Array, width: float) -> Array:
    """`ratio` is the height one pixel from the peak, as a share of the peak's."""
    spike, star = (math.exp(-0.5 / (width**2 + own)) for own in (_SPIKE_VARIANCE, width**2))
    return (ratio - spike) / (star - spike)
