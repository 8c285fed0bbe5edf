"""The part of an image round a box, read by direction so that the lens's distortion drops out."""

from functools import cache

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens

MARGIN = 1.5
"""The patch is this many times as wide and as high as the box."""


class Patch:
    """Its values are proportional to light: after a camera's gamma, blur moves every edge."""

    def __init__(self, pixels: Array, lens: Lens, box: Box, gamma: float, longest: int) -> None:
        """A box of more than `longest` pixels is shrunk to that."""
        self.lens, self.box, self.gamma = lens, box, gamma
        height, width = pixels.shape[:2]
        around = Box.around(*box.centre, MARGIN * box.w + 16, MARGIN * box.h + 16)
        x, y, w, h = map(round, around.clipped(width, height))
        light = cv2.LUT(np.ascontiguousarray(to_8bit(pixels[y : y + h, x : x + w])), _light(gamma))
        if (shrink := longest / max(box.w, box.h)) < 1:
            size = max(round(w * shrink), 2), max(round(h * shrink), 2)
            light = cv2.resize(light, size, interpolation=cv2.INTER_AREA)
        self.span = min(max(box.w, box.h), longest)
        """Of the box, in the patch's pixels."""
        self._light = light
        self._corner = np.array([x, y]) - 0.5
        self._scale = np.array(light.shape[1::-1]) / (w, h)

    def project(self, points: Array) -> Array:
        """For points (..., 3) in the camera's frame: their places (..., 2) in the patch."""
        pixels = self.lens.project(points.reshape(-1, 3)).reshape(*points.shape[:-1], 2)
        return (pixels - self._corner) * self._scale - 0.5

    def rays(self, places: Array) -> Array:
        return self.lens.rays((places + 0.5) / self._scale + self._corner)

    def sample(self, places: Array) -> tuple[Array, Array]:
        """For places (rows, columns, 2): the light in each channel, and whether it is in view."""
        x, y = places[..., 0], places[..., 1]
        height, width = self._light.shape[:2]
        seen = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
        at = np.nan_to_num(places).astype(np.float32)
        light = cv2.remap(self._light, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.atleast_3d(light), seen

    def levels(self, light: Array) -> Array:
        """Back to the camera's values, in which noise is about the same everywhere."""
        return 255 * np.maximum(light, np.float32(1e-5)) ** np.float32(1 / self.gamma)


@cache
def _light(gamma: float) -> Array:
    return ((np.arange(256) / 255) ** gamma).astype(np.float32)
