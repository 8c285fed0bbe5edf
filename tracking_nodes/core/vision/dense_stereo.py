"""A depth image from a rectified pair, by block matching and semi-global matching."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

DISPARITY_SIGMA = 0.1
"""Pixels, after smoothing."""
SHRINK = 3
"""The depth image has every third row and column. Blocks overlap, so more add little."""

_BLOCK = 11
"""Pixels. A larger block is less noisy, but widens what stands before a background."""
_NEAREST = 6
"""Baselines from the camera, from which things are matched."""
_MOST_DISPARITIES = 128
"""Time is proportional to them."""
_UNIQUENESS = 15
"""Per cent by which the best match must beat all others."""
_SPECKLE = 200, 16
"""Patches of fewer pixels, whose neighbours differ by up to so many 16ths, are mismatches."""
_SMOOTHED, _SAME_SURFACE = 15, 0.4
"""The window, in pixels of the depth image, in which disparities are averaged if they differ by
about so many pixels or less. On a faint texture, single blocks are a third of a pixel off."""
_SLANTED = 0.12
"""Pixels of disparity a row, from which a surface is ground, and shears a block too much."""
_SMALL_BLOCK = 5
"""Pixels, for semi-global matching."""


def stereo_depth(left: Array, right: Array, focal: float, baseline: float) -> Array:
    """Metres, from 8-bit grey views. NaN where there is no texture or no clear match."""
    if min(left.shape) <= SHRINK * _BLOCK:
        return np.full(left[::SHRINK, ::SHRINK].shape, np.nan, np.float32)
    count = min(16 * math.ceil(focal / _NEAREST / 16), _MOST_DISPARITIES)
    disparities = _by_blocks(left, right, count)
    disparities = np.where(disparities > 0, disparities, _of_ground(left, right, count))
    matched = (disparities > 0) & (disparities < np.arange(0, left.shape[1], SHRINK) - _BLOCK)
    disparities[~matched] = -10 * _SAME_SURFACE
    disparities = cv2.bilateralFilter(disparities, _SMOOTHED, _SAME_SURFACE, _SMOOTHED)
    return np.float32(focal * baseline) / np.where(matched, disparities, np.float32(np.nan))


def _by_blocks(left: Array, right: Array, count: int) -> Array:
    """Exact on upright things."""
    matcher = cv2.StereoBM_create(count, _BLOCK)
    matcher.setUniquenessRatio(_UNIQUENESS)
    matcher.setSpeckleWindowSize(_SPECKLE[0])
    matcher.setSpeckleRange(_SPECKLE[1])
    matcher.setDisp12MaxDiff(1)
    sixteenths = matcher.compute(_padded(left, count), _padded(right, count))
    return sixteenths[::SHRINK, count::SHRINK] / np.float32(16)


def _of_ground(left: Array, right: Array, count: int) -> Array:
    """Semi-global matching of shrunken views follows a slant, but is too coarse for walls."""
    count, area = 16 * math.ceil(count / SHRINK / 16), _SMALL_BLOCK**2
    small = (cv2.blur(one, (SHRINK, SHRINK))[::SHRINK, ::SHRINK] for one in (left, right))
    # The penalties on steps in disparity are those that OpenCV's documentation gives.
    matcher = cv2.StereoSGBM_create(
        0, count, _SMALL_BLOCK, 8 * area, 32 * area, 1, 31, _UNIQUENESS, _SPECKLE[0] // SHRINK, 1
    )
    found = matcher.compute(*(_padded(one, count) for one in small))[:, count:]
    found = found * np.float32(SHRINK / 16)
    rows = _SMALL_BLOCK
    above, below = np.roll(found, rows, axis=0), np.roll(found, -rows, axis=0)
    rise = _SLANTED * rows * SHRINK
    slanted = (above > 0) & (found - above > rise) & (below - found > rise)
    return np.where(slanted, found, np.float32(-1))


def _padded(view: Array, count: int) -> Array:
    """OpenCV leaves out the first `count` columns, though both cameras see most of them."""
    return cv2.copyMakeBorder(view, 0, 0, count, 0, cv2.BORDER_REPLICATE)
