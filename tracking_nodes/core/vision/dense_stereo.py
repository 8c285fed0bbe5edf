"""A depth image from a rectified pair, by block matching."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

DISPARITY_SIGMA = 0.1
"""Pixels, after smoothing."""
SHRINK = 3
"""The depth image has every third row and column. Blocks overlap, so more add little."""

_BLOCK = 13
"""Pixels. A larger block is less noisy, but widens what stands before a background."""
_NEAREST = 6
"""Baselines from the camera, from which things are matched."""
_MOST_DISPARITIES = 128
"""Time is proportional to them."""
_UNIQUENESS = 15
"""Per cent by which the best match must beat all others."""
_SPECKLE = 200, 16
"""Patches of fewer pixels, whose neighbours differ by up to so many 16ths, are mismatches."""
_SMOOTHED, _SAME_SURFACE = 15, 0.6
"""The window, in pixels of the depth image, in which disparities are averaged if they differ by
about so many pixels or less. On a faint texture, single blocks are a third of a pixel off."""


def stereo_depth(left: Array, right: Array, focal: float, baseline: float) -> Array:
    """Metres, from 8-bit grey views. NaN where there is no texture or no clear match."""
    count = min(16 * math.ceil(focal / _NEAREST / 16), _MOST_DISPARITIES)
    if min(left.shape) <= _BLOCK:
        return np.full(left[::SHRINK, ::SHRINK].shape, np.nan, np.float32)
    matcher = cv2.StereoBM_create(count, _BLOCK)
    matcher.setUniquenessRatio(_UNIQUENESS)
    matcher.setSpeckleWindowSize(_SPECKLE[0])
    matcher.setSpeckleRange(_SPECKLE[1])
    matcher.setDisp12MaxDiff(1)
    # OpenCV leaves out the first `count` columns, though most of them are seen by both cameras.
    padded = (
        cv2.copyMakeBorder(one, 0, 0, count, 0, cv2.BORDER_REPLICATE) for one in (left, right)
    )
    disparities = matcher.compute(*padded)[::SHRINK, count::SHRINK] / np.float32(16)
    matched = (disparities > 0) & (disparities < np.arange(0, left.shape[1], SHRINK) - _BLOCK)
    disparities[~matched] = -10 * _SAME_SURFACE
    disparities = cv2.bilateralFilter(disparities, _SMOOTHED, _SAME_SURFACE, _SMOOTHED)
    return np.float32(focal * baseline) / np.where(matched, disparities, np.float32(np.nan))
