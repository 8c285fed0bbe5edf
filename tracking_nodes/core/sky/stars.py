"""The stars of the last few frames as one picture, which moves with them and is taken away."""

from collections.abc import Iterable

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.sky.alignment import StarAlignment, displaced, shifted
from tracking_nodes.core.sky.blobs import Excess
from tracking_nodes.core.sky.pixels import brightest_near, median, thinned

_MEMORY = 8
"""Frames."""
_TWINKLE = 0.1
"""One sigma of a star's change from frame to frame, as a share of the brightest pixel near."""
_NEAR, _EDGE, _SPARED = 1.3, 3.0, 5.0
"""In a star's sigmas."""
_SAMPLE = 20_000
"""Pixels in which the noise is measured, which gives it to 1%."""
_SPREAD = np.append(np.inf, np.sqrt(1 + 1 / np.arange(1, _MEMORY + 1))).astype(np.float32)
"""The noise of an image less the mean of so many others, in units of its own."""


class Stars:
    def __init__(self, image: Array, width: float) -> None:
        """`width` is a star's sigma."""
        self.picture = image
        self._width = width
        self._spare = np.empty_like(image)
        """Fresh memory of this size costs more than the sums that fill it."""
        self._frames = np.ones(image.shape, np.uint8)
        """How many each pixel is the mean of."""

    def move(self, alignment: StarAlignment) -> None:
        self.picture, self._spare = shifted(self.picture, alignment, self._spare), self.picture
        # A star that the border cut is known too badly.
        edge = round(_EDGE * self._width)
        self._frames[:edge] = self._frames[-edge:] = 0
        self._frames[:, :edge] = self._frames[:, -edge:] = 0
        self._frames = displaced(self._frames, alignment.shift)

    def compare(self, image: Array, least: float) -> tuple[Array, Excess]:
        """What is new in the image, and where that exceeds `least` sigmas among known stars.

        The next `move` overwrites the first.
        """
        # Measured, since noise that is alike in neighbouring pixels survives smoothing.
        now, before, frames = (thinned(one, _SAMPLE) for one in (image, self.picture, self._frames))
        known = (np.abs(now - before) / _SPREAD[frames])[frames > 0]
        noise = max(1.4826 * median(known), 0.9) if known.size else 1.0
        difference, lowest = self._spare, noise * float(_SPREAD[-1])
        pixels = np.flatnonzero(_subtract(image, self.picture, difference, lowest, least))
        stars = brightest_near(self.picture, pixels, round(_NEAR * self._width))
        sigma = np.hypot(noise * _SPREAD[self._frames.take(pixels)], _TWINKLE * stars)
        heights = difference.take(pixels) / sigma
        return difference, Excess(pixels[heights > least], heights[heights > least])

    def learn(self, difference: Array, spared: Iterable[Array]) -> None:
        """Round the places that are `spared`, the image shows targets."""
        taken = np.ones_like(self._frames)
        for x, y in spared:
            cv2.circle(taken, (round(x), round(y)), round(_SPARED * self._width), 0, cv2.FILLED)
        _average_in(self.picture, self._frames, difference, taken)

    def hide(self, valid: Array) -> None:
        """What has been behind a patch of NaN or saturation is not known when it comes out."""
        patches = cv2.erode((~valid).view(np.uint8), None)
        side = 2 * round(_EDGE * self._width) + 3
        self._frames[cv2.dilate(patches, np.ones((side, side), np.uint8)) > 0] = 0


@kernel
def _subtract(image: Array, picture: Array, difference: Array, noise: float, least: float) -> Array:
    """Fills `difference`, and gives where it exceeds `least` times the lowest sigma it can have."""
    candidates = np.empty(image.shape, np.bool_)
    floor, twinkle = np.float32(least * noise), np.float32(least * _TWINKLE)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            new = difference[y, x] = image[y, x] - picture[y, x]
            candidates[y, x] = new > max(floor, twinkle * picture[y, x])
    return candidates


@kernel
def _average_in(picture: Array, frames: Array, difference: Array, taken: Array) -> None:
    for y in range(picture.shape[0]):
        for x in range(picture.shape[1]):
            count = min(np.uint8(frames[y, x] + taken[y, x]), np.uint8(_MEMORY))
            share = np.float32(taken[y, x]) / max(np.float32(count), np.float32(1))
            frames[y, x] = count
            picture[y, x] += share * difference[y, x]
