"""Scales, pads and normalises an image as a network's training did."""

import math
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit

Size = tuple[int, int]
"""Width and height, in pixels."""

_PAD = 114
"""The grey of a letterbox's margin, in every YOLO."""
_MOST_ELONGATED = 4
"""Times `resolution`, for an input's side. It bounds the cost of an image that is a thin strip."""


class Fit(Enum):
    STRETCH = "stretched"
    LETTERBOX = "letterboxed"
    CORNER = "padded right and below"


class Normalisation(NamedTuple):
    """A network gets (value - mean) / std, of values from 0 to 255, in its own channel order."""

    mean: tuple[float, ...]
    std: tuple[float, ...]


BYTES = Normalisation((0, 0, 0), (1, 1, 1))
UNIT = Normalisation((0, 0, 0), (255, 255, 255))
IMAGENET = Normalisation((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))


class NetworkImage(NamedTuple):
    values: Array
    """(height, width, 3)."""
    offset: Array
    scale: Array
    """A point of the image is at point * scale + offset in `values`."""


@dataclass(frozen=True)
class Preprocessing:
    fit: Fit
    normalisation: Normalisation
    rgb: bool = True

    def apply(self, pixels: Array, size: Size) -> NetworkImage:
        original = np.array(pixels.shape[1::-1])
        inner = np.array(size)
        if self.fit is not Fit.STRETCH:
            inner = (original * min(inner / original)).round().clip(1).astype(int)
        offset = (size - inner) // 2 * (self.fit is Fit.LETTERBOX)
        (left, top), (width, height) = offset.tolist(), inner.tolist()
        canvas = np.full((size[1], size[0], 3), _PAD, np.uint8)
        canvas[top : top + height, left : left + width] = resized(pixels, (width, height))
        if self.rgb:
            canvas = cv2.cvtColor(canvas, cv2.COLOR_BGR2RGB)
        mean, std = np.array(self.normalisation, np.float32)
        table = (np.arange(256, dtype=np.float32)[:, None, None] - mean) / std
        return NetworkImage(cv2.LUT(canvas, table), offset, inner / original)


def scale_for(resolution: int, width: int, height: int) -> float:
    """That which gives an image the area of a 4:3 one `resolution` wide."""
    return resolution * math.sqrt(0.75 / (width * height))


def size_for(resolution: int, image: Size, stride: int) -> Size:
    """Of about that area and the image's shape, in whole strides."""
    scale = scale_for(resolution, *image)
    sides = (min(side * scale, _MOST_ELONGATED * resolution) for side in image)
    width, height = (max(round(side / stride), 1) * stride for side in sides)
    return width, height


def resized(pixels: Array, size: Size) -> Array:
    """As 8-bit BGR."""
    pixels = to_8bit(pixels)
    # Averaging is fast only by a factor of two, and interpolating further would alias.
    while min(pixels.shape[1] / size[0], pixels.shape[0] / size[1]) >= 2:
        half = pixels.shape[1] // 2, pixels.shape[0] // 2
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    if pixels.shape[1::-1] != size:
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    return np.ascontiguousarray(pixels)
