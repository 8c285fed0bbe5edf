"""What stands out in one frame."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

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


class Excess(NamedTuple):
    """The pixels that exceed `OUTLINE` times the threshold."""

    pixels: Array
    """Indices into the flattened image, rising."""
    heights: Array
    """In sigmas."""


def find_blobs(
    image: Array, excess: Excess, threshold: float, width: float, most: int
) -> list[SkyBlob]:
    """The clearest first. `image` shows spots of sigma `width`, smoothed by as much again."""
    y, x = np.divmod(excess.pixels, image.shape[1])
    inner = (y > 0) & (y < image.shape[0] - 1) & (x > 0) & (x < image.shape[1] - 1)
    pixels, heights = excess.pixels[inner], excess.heights[inner]
    owners, tops = _connect(pixels, heights, image.shape[1])
    clear = np.flatnonzero(heights[tops] > threshold)
    clear = clear[np.argsort(-heights[tops[clear]], kind="stable")[:most]]
    if not len(clear):
        return []
    ranks = np.full(len(tops), -1)
    ranks[clear] = np.arange(len(clear))
    snr, tops = heights[tops[clear]], pixels[tops[clear]]
    used = (owners := ranks[owners]) >= 0
    pixels, heights, owners = pixels[used], heights[used], owners[used]
    y, x = np.divmod(pixels, image.shape[1])

    def mean(values: Array, weights: Array) -> Array:
        return np.bincount(owners, values * weights) / np.bincount(owners, weights)

    light = (image.take(pixels) * (1 - OUTLINE * threshold / heights.astype(float))) ** 2 + 1e-9
    places = np.column_stack([mean(x, light), mean(y, light)])
    even = np.ones(len(pixels))
    middles = np.column_stack([mean(x, even), mean(y, even)])
    dx, dy = x - middles[owners, 0], y - middles[owners, 1]
    xx, yy, xy = mean(dx * dx, even), mean(dy * dy, even), mean(dx * dy, even)
    half = np.hypot((xx - yy) / 2, xy)
    length, breadth = (np.sqrt(12 * ((xx + yy) / 2 + side * half) + 1) for side in (1, -1))
    places = np.where((length > _TRAIL * width)[:, None], middles, places)
    beside = image.take(tops[:, None] + (1, -1, image.shape[1], -image.shape[1])).mean(1)
    softness = softness_of(beside / image.take(tops), width)
    table = np.column_stack([snr, softness, length, breadth, np.arctan2(2 * xy, xx - yy) / 2])
    return [SkyBlob(place, *row) for place, row in zip(places, table.tolist(), strict=True)]


@kernel
def _connect(pixels: Array, heights: Array, width: int) -> tuple[Array, Array]:
    """Each pixel's 8-connected component, and each component's highest pixel, by union-find.

    Unlike OpenCV's labelling, this costs nothing for the empty sky. No pixel may lie on the border.
    """
    parents, above = np.empty(len(pixels), np.int64), 0
    for index in range(len(pixels)):
        joined = index > 0 and pixels[index - 1] == pixels[index] - 1
        parents[index] = parents[index - 1] if joined else index
        while pixels[above] < pixels[index] - width - 1:
            above += 1
        other = above
        while pixels[other] <= pixels[index] - width + 1:
            a, b = _root(parents, index), _root(parents, other)
            parents[max(a, b)] = min(a, b)
            other += 1
    owners, tops, count = np.empty_like(parents), np.empty_like(parents), 0
    for index in range(len(pixels)):
        if parents[index] == index:
            owners[index], tops[count] = count, index
            count += 1
        else:
            owners[index] = owner = owners[parents[index]]
            if heights[index] >= heights[tops[owner]]:
                tops[owner] = index
    return owners, tops[:count]


@kernel
def _root(parents: Array, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


def softness_of(ratio: Array, width: float) -> Array:
    """`ratio` is the height one pixel from the peak, as a share of the peak's."""
    spike, star = (math.exp(-0.5 / (width**2 + own)) for own in (_SPIKE_VARIANCE, width**2))
    return (ratio - spike) / (star - spike)
