"""Compact cell features: the low harmonics of HOG's directions, brightness and named colours."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.threads import one_thread
from tracking_nodes.core.vision.hog import CHANNELS, hog

BINS = 32**3
"""Of a colour histogram: five bits each of blue, green and red."""

_HARMONICS = 4
"""Fourier orders kept of HOG's directions: 9 channels for 31. More sharpen angles, at a cost."""
_COLOUR_CHANNELS = 4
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
    rows = np.zeros((2 * _HARMONICS + 2, CHANNELS))
    rows[0, :31] = rows[-1, 31] = 1
    for order in range(1, _HARMONICS + 1):
        # The unsigned directions repeat after half a turn, so they have only even harmonics.
        count = 18 if order % 2 else 27
        rows[2 * order - 1, :count] = np.cos(order * angles[:count])
        rows[2 * order, :count] = np.sin(order * angles[:count])
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@one_thread()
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
GRADIENTS = len(_BASIS) - 1
"""The number of leading channels that come from HOG."""


def harmonics(patches: Array) -> Array:
    """(channels, patches, cells): the gradients' harmonics, then brightness."""
    return (_BASIS @ hog(patches).reshape(CHANNELS, -1)).reshape(len(_BASIS), len(patches), -1)


def describe(patch: Array) -> tuple[Array, Array]:
    """(channels, rows, columns), and each pixel's place in `BINS` at half the resolution."""
    full = hog(patch[None])
    rows, columns = full.shape[2:]
    features = np.zeros((len(_BASIS) + _COLOUR_CHANNELS, rows * columns), np.float32)
    np.matmul(_BASIS, full.reshape(CHANNELS, -1), out=features[: len(_BASIS)])
    half = cv2.resize(patch, (2 * columns, 2 * rows), interpolation=cv2.INTER_AREA)
    bins = np.empty((2 * rows, 2 * columns), np.uint16)
    _bin(half.ravel(), bins.ravel())
    _name_colours(bins, _TABLE, features[len(_BASIS) :])
    return features.reshape(-1, rows, columns), bins


@kernel
def _bin(samples: Array, bins: Array) -> None:
    if len(samples) == len(bins):
        for at in range(len(bins)):
            bins[at] = (samples[at] >> 3) * (1024 + 32 + 1)
        return
    for at in range(len(bins)):
        blue, green, red = samples[3 * at] >> 3, samples[3 * at + 1] >> 3, samples[3 * at + 2] >> 3
        bins[at] = blue * 1024 + green * 32 + red


@kernel
def _name_colours(bins: Array, table: Array, names: Array) -> None:
    """Each cell's mean over its four bins."""
    rows, columns = bins.shape[0] // 2, bins.shape[1] // 2
    for y in range(rows):
        upper, lower = bins[2 * y], bins[2 * y + 1]
        for x in range(columns):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            for channel in range(_COLOUR_CHANNELS):
                total = (
                    table[a, channel] + table[b, channel] + table[c, channel] + table[d, channel]
                )
                names[channel, y * columns + x] = np.float32(0.25) * total
