"""Compact cell features: the low harmonics of HOG's directions, brightness and named colours."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.vision.hog import CHANNELS, hog

BINS = 32**3
"""Of a colour histogram: five bits each of blue, green and red."""

_HARMONICS = 5
"""Fourier orders kept of HOG's directions: 11 channels for 31. More sharpen angles, at a cost."""
_COLOUR_CHANNELS = 5
"""Principal components kept of the 11 colour names. The filter's cost is quadratic in channels."""
_COLOUR_WIDTH = 22.0
"""A colour name's sigma in Lab. Less tells colours apart, but is upset by a change of light."""
_PROTOTYPES = (
    *((15, 15, 15), (120, 120, 120), (240, 240, 240)),
    *((40, 40, 190), (40, 130, 235), (50, 215, 225), (60, 150, 60)),
    *((190, 90, 40), (150, 50, 120), (175, 150, 235), (50, 80, 125)),
)
"""Black, grey, white, red, orange, yellow, green, blue, purple, pink and brown, as BGR."""


def _harmonics() -> Array:
    """Orthonormal rows. Natural images put nearly all of HOG's variance in their span."""
    angles = np.arange(27) * (2 * np.pi / 18)
    rows = np.zeros((2 * _HARMONICS + 1, CHANNELS))
    rows[0, :31] = 1
    for order in range(1, _HARMONICS + 1):
        # The unsigned directions repeat after half a turn, so they have only even harmonics.
        count = 18 if order % 2 else 27
        rows[2 * order - 1, :count] = np.cos(order * angles[:count])
        rows[2 * order, :count] = np.sin(order * angles[:count])
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def _colour_table() -> Array:
    """Each bin's likeness to the prototypes in Lab, reduced to its principal components."""
    bins = np.mgrid[4:256:8, 4:256:8, 4:256:8].reshape(3, -1).T
    lab, centres = (
        cv2.cvtColor(np.array(bgr, np.float32)[None] / 255, cv2.COLOR_BGR2Lab)[0]
        for bgr in (bins, _PROTOTYPES)
    )
    likeness = np.exp(-0.5 * ((lab[:, None] - centres) ** 2).sum(axis=2) / _COLOUR_WIDTH**2)
    likeness /= np.linalg.norm(likeness, axis=1, keepdims=True)
    # Real scenes are mostly dull, so dull bins weigh most in choosing the components.
    weights = np.exp(-np.hypot(lab[:, 1], lab[:, 2]) / 15)
    likeness -= np.average(likeness, axis=0, weights=weights)
    axes = np.linalg.eigh((likeness.T * weights) @ likeness)[1]
    return np.ascontiguousarray(likeness @ axes[:, -_COLOUR_CHANNELS:], np.float32)


_BASIS = _harmonics()
_TABLE = _colour_table()
GRADIENTS = len(_BASIS)
"""The number of leading channels that come from HOG."""


def bgr_bins(patch: Array) -> Array:
    """Each pixel's place in a histogram of `BINS`, at half the patch's resolution."""
    half = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    levels = (half >> 3).astype(np.int32)
    if patch.ndim == 2:
        return levels * (1024 + 32 + 1)
    return levels[..., 0] * 1024 + levels[..., 1] * 32 + levels[..., 2]


def describe(patch: Array, bins: Array) -> Array:
    """(channels, rows, columns) of a patch and its `bgr_bins`."""
    full = hog(patch[None])[0]
    rows, columns = full.shape[1:]
    features = np.empty((GRADIENTS + 1 + _COLOUR_CHANNELS, rows, columns), np.float32)
    features[:GRADIENTS] = (_BASIS @ full.reshape(CHANNELS, -1)).reshape(-1, rows, columns)
    features[GRADIENTS] = full[-1]
    names = _TABLE.take(bins, axis=0)
    names = names[::2] + names[1::2]
    features[GRADIENTS + 1 :] = (names[:, ::2] + names[:, 1::2]).transpose(2, 0, 1) / 4
    return features
