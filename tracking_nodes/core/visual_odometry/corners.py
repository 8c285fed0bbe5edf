"""Chooses new landmarks where the picture has none."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.vision.klt import corner_strengths
from tracking_nodes.core.visual_odometry.frame import Frame

MARGIN = 7
_CELLS = 700
_WEAKEST = 0.8
_ROUNDEST = 0.2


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
    chosen = chosen[order[((strength > _WEAKEST) & (roundness > _ROUNDEST))[order]]]
    cells = (pixels[chosen] // side).astype(int) @ (1, 10_000)
    return chosen[np.sort(np.unique(cells, return_index=True)[1])]
