"""Shadows and patches of light: the same surface, only darker or brighter."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_WINDOW = 7
"""Pixels across the window in which a pattern is measured."""
_MEAN = np.full(_WINDOW, 1 / _WINDOW, np.float32)
_SQUARE, _REACH = np.ones((3, 3), np.uint8), np.ones((17, 17), np.uint8)
_DEEPEST = 1.1
"""The logarithm of the largest change in brightness that light alone is taken to make."""
_FAINT = 0.35
_LOG = np.log(np.arange(256, dtype=np.float32) + 10)
_PLAIN = 0.03**2
"""The variance of the logarithm of brightness, below which a window has no pattern."""


def drop_relit(evidence: Array, present: Array, background: Array, changed: Array) -> None:
    """Clears the evidence of those `changed` pixels that kept their hue and their pattern."""
    solid = cv2.morphologyEx(changed, cv2.MORPH_OPEN, _SQUARE)
    for outline in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, w, h = cv2.boundingRect(outline)
        if w * h >= _WINDOW**2:
            part = np.s_[max(y - 3, 0) : y + h + 3, max(x - 3, 0) : x + w + 3]
            relit = _relit(present[part].copy(), background[part].copy(), changed[part].copy())
            evidence[part][relit] = 0


def warm_up() -> None:
    picture = np.zeros((_WINDOW, _WINDOW, 3), np.uint8)
    _relit(picture, picture, picture[..., 0].copy())


def _relit(present: Array, background: Array, changed: Array) -> Array:
    features = _features(present, background, _LOG)
    alike, kept, soft = _judge(features, cv2.sepFilter2D(features, -1, _MEAN, _MEAN), changed)
    # Windows that straddle a shadow's edge are uneven, so the inside speaks for them.
    near = cv2.dilate(cv2.morphologyEx(kept, cv2.MORPH_OPEN, _SQUARE), _REACH)
    return ((alike & near) | soft).view(bool)


@kernel
def _features(present: Array, background: Array, log: Array) -> Array:
    """In logarithms: the model's brightness, the gain and the change of hue; then squared."""
    height, width = present.shape[:2]
    features, third = np.empty((height, width, 6), np.float32), np.float32(1 / 3)
    for y in range(height):
        for x in range(width):
            b, g, r = log[background[y, x, 0]], log[background[y, x, 1]], log[background[y, x, 2]]
            brightness = (b + g + r) * third
            b, g, r = (
                log[present[y, x, 0]] - b,
                log[present[y, x, 1]] - g,
                log[present[y, x, 2]] - r,
            )
            values = brightness, (b + g + r) * third, max(abs(b - g), abs(r - g))
            for n in range(3):
                features[y, x, n], features[y, x, 3 + n] = values[n], values[n] * values[n]
    return features


@kernel
def _judge(features: Array, means: Array, changed: Array) -> tuple[Array, Array, Array]:
    """Which changed pixels kept their hue, which their pattern too, and which changed softly."""
    alike, kept, soft = np.zeros_like(changed), np.zeros_like(changed), np.zeros_like(changed)
    for y in range(changed.shape[0]):
        for x in range(changed.shape[1]):
            if not changed[y, x]:
                continue
            depth, tint = abs(features[y, x, 1]), features[y, x, 2]
            pattern = means[y, x, 3] - means[y, x, 0] ** 2
            unevenness = means[y, x, 4] - means[y, x, 1] ** 2
            mottle = means[y, x, 5] - means[y, x, 2] ** 2
            same_hue = (tint < 0.05 + 0.1 * depth) & (depth < _DEEPEST)
            alike[y, x] = same_hue
            kept[y, x] = same_hue & (unevenness < 0.2 * pattern) & (pattern > _PLAIN)
            # A plain surface has no pattern to keep. There, a thing has a sharp outline and light
            # has not.
            soft[y, x] = (depth + tint < _FAINT) & (unevenness + mottle < _PLAIN)
    return alike, kept, soft
