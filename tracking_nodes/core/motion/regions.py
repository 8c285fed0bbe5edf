"""From each pixel's evidence to whole regions."""

from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.motion.method import CHANGED

_SURE = 2 * CHANGED
_SURE_SHARE = 0.1
_GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))


class MotionRegion(NamedTuple):
    outline: Array
    box: Box
    clarity: float
    """From 0 to 1: how far its changed pixels exceed their thresholds."""


def find_regions(evidence: Array, smallest: float) -> list[MotionRegion]:
    """Patches of `smallest` pixels or more, gaps closed, of which a part clearly changed."""
    changed = (evidence >= CHANGED).view(np.uint8)
    joined = cv2.morphologyEx(cv2.medianBlur(changed, 3), cv2.MORPH_CLOSE, _GAP)
    solid = np.zeros_like(changed)
    cv2.drawContours(solid, _outlines(joined), -1, 1, cv2.FILLED)
    regions = []
    for outline in _outlines(_majority(solid)):
        x, y, w, h = cv2.boundingRect(outline)
        if w * h < smallest:
            continue
        inside = np.zeros((h, w), np.uint8)
        cv2.drawContours(inside, [outline], -1, 1, cv2.FILLED, offset=(-x, -y))
        values, area = evidence[y : y + h, x : x + w] * inside, cv2.countNonZero(inside)
        clear, some = (int(np.count_nonzero(values >= level)) for level in (_SURE, CHANGED))
        sure = clear / max(some, 1)
        if area >= smallest and sure >= _SURE_SHARE:
            clarity = min(0.3 + 1.4 * sure, 1.0)
            regions.append(MotionRegion(outline, Box(x, y, w, h), clarity))
    return regions


def mask_of(regions: list[MotionRegion], shape: tuple[int, ...]) -> Array:
    mask = np.zeros(shape, np.uint8)
    cv2.drawContours(mask, [region.outline for region in regions], -1, 255, cv2.FILLED)
    return mask


def _majority(mask: Array) -> Array:
    """The 5x5 median of zeros and ones, which OpenCV's own takes eight times as long for."""
    count = cv2.boxFilter(mask, -1, (5, 5), normalize=False, borderType=cv2.BORDER_REPLICATE)
    return (count > 12).view(np.uint8)


def _outlines(mask: Array) -> list[Array]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
