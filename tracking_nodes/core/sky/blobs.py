"""What stands out in one frame."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

OUTLINE = 0.6
"""A blob reaches down to this share of the threshold."""
_TRAIL = 20.0
"""In a star's sigmas. What is longer is placed by its outline, since its light may flicker."""
_SPIKE_VARIANCE = 0.25
"""Of two by two hot pixels."""


class SkyBlob(NamedTuple):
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
) -> list[SkyBlob]:
    """The clearest first. `image` shows spots of sigma `width`, smoothed by as much again."""
    inside = sigmas > OUTLINE * threshold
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

    light = (image.flat[pixels] * (1 - OUTLINE * threshold / heights.astype(float))) ** 2 + 1e-9
    places = np.column_stack([mean(x, light), mean(y, light)])
    even = np.ones(len(pixels))
    middles = np.column_stack([mean(x, even), mean(y, even)])
    dx, dy = x - middles[owners, 0], y - middles[owners, 1]
    xx, yy, xy = mean(dx * dx, even), mean(dy * dy, even), mean(dx * dy, even)
    half = np.hypot((xx - yy) / 2, xy)
    length, breadth = (np.sqrt(12 * ((xx + yy) / 2 + side * half) + 1) for side in (1, -1))
    places = np.where((length > _TRAIL * width)[:, None], middles, places)
    beside = np.mean([image.flat[tops + step] for step in (1, -1, len(image.T), -len(image.T))], 0)
    softness = softness_of(beside / image.flat[tops], width)
    snr, angle = sigmas.flat[tops], np.arctan2(2 * xy, xx - yy) / 2
    best = np.argsort(-snr, kind="stable")[: min(most, np.count_nonzero(snr > threshold))]
    table = np.column_stack([snr, softness, length, breadth, angle])[best].tolist()
    return [SkyBlob(place, *row) for place, row in zip(places[best], table, strict=True)]


def softness_of(ratio: Array, width: float) -> Array:
    """`ratio` is the height one pixel from the peak, as a share of the peak's."""
    spike, star = (math.exp(-0.5 / (width**2 + own)) for own in (_SPIKE_VARIANCE, width**2))
    return (ratio - spike) / (star - spike)
