"""How far upright rectangles overlap. They are arrays (..., 4) of left, top, right and bottom."""

import numpy as np

from tracking_nodes.core.arrays import Array


def bounds_of(boxes: Array) -> Array:
    """From x, y, w, h, as a `Box` has them."""
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)


def area(boxes: Array) -> Array:
    width, height = boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1]
    return np.maximum(width, 0) * np.maximum(height, 0)


def common_area(a: Array, b: Array) -> Array:
    return area(np.concatenate([np.maximum(a, b)[..., :2], np.minimum(a, b)[..., 2:]], axis=-1))


def overlap(a: Array, b: Array) -> Array:
    """Intersection over union."""
    common = common_area(a, b)
    return common / np.maximum(area(a) + area(b) - common, 1e-9)
