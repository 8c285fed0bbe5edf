"""Chooses new landmarks where the picture has none."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.vision.klt import corner_strengths
from tracking_nodes.core.visual_odometry.frame import Frame

MARGIN = 7
"""Pixels from the border: half a KLT patch, and one more for its gradients."""
_CELLS = 700
"""Of the grid, which takes one new landmark each. More give a steadier pose, and cost time."""
_MIN_GRADIENT = 0.8
"""Grey levels a pixel, in a patch's weakest direction. With less, noise moves the KLT match."""
_MIN_GRADIENT_RATIO = 0.2
"""Of the weakest direction to the strongest. Less is an edge, along which a patch slides."""


def fresh_corners(frame: Frame, taken: Array) -> Array:
    """Indices into the frame's features: the best of each cell, away from the pixels `taken`."""
    pinhole, pixels = frame.pinhole, frame.features.pixels
    side = max(math.sqrt(pinhole.width * pinhole.height / _CELLS), 12)
    crowd = np.zeros((pinhole.height // 4 + 1, pinhole.width // 4 + 1), np.uint8)
    crowd[tuple((taken[:, ::-1] // 4).astype(int).T)] = 1
    reach = 2 * round(side / 8) + 1
    crowd = cv2.dilate(crowd, np.ones((reach, reach), np.uint8))
    free = crowd[tuple((pixels[:, ::-1] // 4).astype(int).T)] == 0
    chosen = np.flatnonzero(free & pinhole.contains(pixels, MARGIN))
    strength, roundness = corner_strengths(frame.pyramid, pixels[chosen]).T
    order = np.argsort(-strength, kind="stable")
    chosen = chosen[order[((strength > _MIN_GRADIENT) & (roundness > _MIN_GRADIENT_RATIO))[order]]]
    cells = (pixels[chosen] // side).astype(int) @ (1, 10_000)
    return chosen[np.sort(np.unique(cells, return_index=True)[1])]
