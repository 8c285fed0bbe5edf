"""The stars of the last few frames as one picture, which moves with them and is taken away."""

from collections.abc import Iterable

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.sky.alignment import StarAlignment, displaced, shifted

_MEMORY = 8
"""Frames."""
_TWINKLE = 0.1
"""One sigma of a star's change from frame to frame, as a share of the brightest pixel near."""
_NEAR, _EDGE, _SPARED = 1.3, 3.0, 5.0
"""In a star's sigmas."""


class Stars:
    def __init__(self, image: Array, width: float) -> None:
        """`width` is a star's sigma."""
        self.picture = image
        self._width = width
        self._frames = np.ones(image.shape, np.uint8)
        """How many each pixel is the mean of."""

    def move(self, alignment: StarAlignment) -> None:
        self.picture = shifted(self.picture, alignment.shift)
        self.picture *= alignment.gain
        # A star that the border cut is known too badly.
        edge = round(_EDGE * self._width)
        self._frames[:edge] = self._frames[-edge:] = 0
        self._frames[:, :edge] = self._frames[:, -edge:] = 0
        self._frames = displaced(self._frames, alignment.shift)

    def compare(self, image: Array) -> tuple[Array, Array]:
        """What is new in the image, and that in sigmas: 0 where the stars are not yet known."""
        difference = image - self.picture
        # Measured, since noise that is alike in neighbouring pixels survives smoothing.
        sample, frames = difference[::7, ::7], self._frames[::7, ::7]
        known = sample[frames > 0] / np.sqrt(1 + 1 / frames[frames > 0])
        noise = max(1.4826 * float(np.median(np.abs(known))), 0.9) if known.size else 1.0
        table = np.append(1e15, noise * np.sqrt(1 + 1 / np.arange(1, 256))).astype(np.float32)
        near = cv2.dilate(
            self.picture, np.ones((2 * round(_NEAR * self._width) + 1,) * 2, np.uint8)
        )
        near *= _TWINKLE
        return difference, difference / cv2.magnitude(cv2.LUT(self._frames, table), near)

    def learn(self, difference: Array, spared: Iterable[Array]) -> None:
        """Round the places that are `spared`, the image shows targets."""
        taken = np.ones_like(self._frames)
        for x, y in spared:
            cv2.circle(taken, (round(x), round(y)), round(_SPARED * self._width), 0, cv2.FILLED)
        self._frames = np.minimum(self._frames + taken, _MEMORY)
        table = np.append(0, 1 / np.arange(1, 256)).astype(np.float32)
        self.picture += difference * cv2.LUT(self._frames * taken, table)

    def hide(self, valid: Array) -> None:
        """What has been behind a patch of NaN or saturation is not known when it comes out."""
        patches = cv2.erode((~valid).view(np.uint8), None)
        side = 2 * round(_EDGE * self._width) + 3
        self._frames[cv2.dilate(patches, np.ones((side, side), np.uint8)) > 0] = 0
