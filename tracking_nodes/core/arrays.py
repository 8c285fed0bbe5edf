"""The array type used in annotations, and what many modules do to an array."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def to_8bit(pixels: Array) -> Array:
    """Grey or BGR at 8 bits. Deeper images are stretched, since most use little of their range."""
    if pixels.ndim == 3 and pixels.shape[2] != 3:
        pixels = np.ascontiguousarray(pixels[..., 0])
    if pixels.dtype == np.uint8:
        return pixels
    step = max(1, min(pixels.shape[:2]) // 100)
    sample = pixels[::step, ::step]
    finite = sample[np.isfinite(sample)]
    low, high = np.percentile(finite, (0.1, 99.9)) if finite.size else (0.0, 1.0)
    stretched = (pixels.astype(np.float32) - float(low)) * (255 / float(high - low or 1))
    return np.nan_to_num(stretched).clip(0, 255).astype(np.uint8)


def median(values: Array) -> float:
    """NaN of none. For a few hundred numbers, `np.median` takes ten times as long."""
    ordered = np.sort(values) if len(values) else np.array([np.nan])
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def lengths(vectors: Array) -> Array:
    """Along the last axis, and faster than `np.linalg.norm` for short vectors."""
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def row_lengths(vectors: Array) -> Array:
    """Of (n, d), in double precision. From some hundred rows on, it is faster than `lengths`."""
    return np.sqrt(vectors**2 @ np.ones(vectors.shape[1]))


def to_grey(pixels: Array) -> Array:
    """At 8 bits. It may be `pixels` itself."""
    pixels = to_8bit(pixels)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels
