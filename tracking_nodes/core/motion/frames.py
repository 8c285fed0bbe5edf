"""Any camera's images as small, smooth 8-bit frames."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.vision import camera_motion, klt

SMALLEST_SIDE = 16
"""Pixels."""
_HEADROOM = 0.25
"""The share of a deep image's range that is left free at each end."""
_LEVELS_OF_NOISE = 60
"""A deep image's range spans this many times its noise at least, so noise is not blown up."""


@dataclass(frozen=True, eq=False)
class SmallFrame:
    colour: Array
    """BGR, even from a grey camera."""
    grey: Array

    @property
    def size(self) -> tuple[int, int]:
        return self.grey.shape[1], self.grey.shape[0]

    @cached_property
    def pyramid(self) -> klt.Pyramid:
        return klt.Pyramid(self.grey)

    @cached_property
    def texture(self) -> Array:
        return camera_motion.texture(self.grey)

    @cached_property
    def corners(self) -> Array:
        return camera_motion.cell_corners(self.texture)

    @property
    def blank(self) -> bool:
        """All black or all white, as from a camera that is starting, covered or dazzled."""
        low, high = cv2.minMaxLoc(self.grey)[:2]
        return high < 24 or low > 245


class FrameMaker:
    """Deep images keep one range: stretched one by one, all would change when a warm thing came."""

    def __init__(self, max_side: int) -> None:
        self._max_side = max_side
        self._range: tuple[float, float] | None = None

    def make(self, pixels: Array) -> SmallFrame:
        height, width = pixels.shape[:2]
        if min(height, width) < SMALLEST_SIDE:
            raise DataError(
                f"the image is {width}x{height}; motion needs sides of {SMALLEST_SIDE} px or more"
            )
        if pixels.ndim == 3 and pixels.shape[2] != 3:
            pixels = np.ascontiguousarray(pixels[..., 0])
        if pixels.dtype not in (np.uint8, np.uint16):
            pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        if (step := math.ceil(max(height, width) / self._max_side)) > 1:
            size = max(width // step, SMALLEST_SIDE), max(height // step, SMALLEST_SIDE)
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        if pixels.dtype != np.uint8:
            pixels = self._to_8bit(pixels.astype(np.float32))
        pixels = cv2.GaussianBlur(pixels, (3, 3), 0)
        if pixels.ndim == 2:
            return SmallFrame(cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR), pixels)
        return SmallFrame(pixels, cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY))

    def _to_8bit(self, pixels: Array) -> Array:
        sample = pixels[::4, ::4]
        low, middle, high = np.percentile(sample, (0.5, 50, 99.5)).tolist()
        if pixels.min() == pixels.max():
            return np.zeros(pixels.shape, np.uint8)
        noise = float(np.median(np.abs(np.diff(pixels[::4], 2, axis=1)))) / 1.65
        span = max(high - low, _LEVELS_OF_NOISE * noise) or float(np.ptp(pixels))
        held = self._range
        if held is None or not held[0] < middle < held[1] or span < (held[1] - held[0]) / 16:
            centre, reach = (low + high) / 2, span * (0.5 + _HEADROOM)
            held = self._range = centre - reach, centre + reach
        return ((pixels - held[0]) * (255 / (held[1] - held[0]))).clip(0, 255).astype(np.uint8)
