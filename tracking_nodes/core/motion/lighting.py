"""Shadows and patches of light: the same surface, only darker or brighter."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

_WINDOW = (7, 7)
_SQUARE = np.ones((3, 3), np.uint8)
_DEEPEST = 1.1
"""The logarithm of the largest change in brightness that light alone is taken to make."""
_FAINT = 0.35
_LOG = np.log(np.arange(256, dtype=np.float32) + 10)
_GREY = np.full((1, 3), 1 / 3)
_HUES = np.array([[1.0, -1, 0], [0, -1, 1]])


def drop_relit(evidence: Array, present: Array, background: Array, changed: Array) -> None:
    """Clears the evidence of those `changed` pixels that kept their hue and their pattern."""
    solid = cv2.morphologyEx(changed, cv2.MORPH_OPEN, _SQUARE)
    for outline in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, w, h = cv2.boundingRect(outline)
        if w * h >= _WINDOW[0] * _WINDOW[1]:
            part = np.s_[max(y - 3, 0) : y + h + 3, max(x - 3, 0) : x + w + 3]
            evidence[part][_relit(present[part], background[part], changed[part] > 0)] = 0


def _relit(present: Array, background: Array, changed: Array) -> Array:
    before = cv2.LUT(background, _LOG)
    change = cv2.LUT(present, _LOG) - before
    gain, hues = cv2.transform(change, _GREY), np.abs(cv2.transform(change, _HUES))
    depth = np.abs(gain)
    tint = np.maximum(hues[..., 0], hues[..., 1])
    alike = changed & (tint < 0.05 + 0.1 * depth) & (depth < _DEEPEST)
    pattern, unevenness = _variance(cv2.transform(before, _GREY)), _variance(gain)
    kept = alike & (unevenness < 0.2 * pattern) & (pattern > 0.03**2)
    # Windows that straddle a shadow's edge are uneven, so the inside speaks for them.
    kept = cv2.morphologyEx(kept.view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    near = cv2.dilate(kept, np.ones((17, 17), np.uint8)) > 0
    # A plain surface has no pattern to keep. There, a thing has a sharp outline and light has not.
    soft = (depth + tint < _FAINT) & (unevenness + _variance(tint) < 0.03**2)
    return (alike & near) | (changed & soft)


def _variance(values: Array) -> Array:
    return cv2.blur(values * values, _WINDOW) - cv2.blur(values, _WINDOW) ** 2
