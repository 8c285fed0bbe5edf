"""KLT: finds small patches of one picture in another, to a fraction of a pixel.

A patch is warped as the camera's motion predicts and compared whatever its brightness and contrast,
which OpenCV's Lucas-Kanade cannot do. So a landmark is measured against its first observation again
and again, without drift.
"""

from functools import lru_cache

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.vision import klt_kernels
from tracking_nodes.core.vision.klt_kernels import PAD

LEVELS = 5
"""Of the pyramid. A search reaches about 3 px of its top level, so 48 px at most."""


class Pyramid:
    """A grey picture and its halvings, each with a border, packed in one array."""

    def __init__(self, grey: Array) -> None:
        self.layout, shape = _layout(*grey.shape)
        """For each level: the column and row of its first pixel, its width and its height."""
        self.packed = np.empty(shape, np.uint8)
        source = grey
        for number, (left, top, width, height) in enumerate(self.layout.tolist()):
            padded = self.packed[top - PAD : top + height + PAD, left - PAD :]
            level = padded[PAD:-PAD, PAD : PAD + width]
            if number:
                source = cv2.pyrDown(source, level)
            else:
                cv2.GaussianBlur(grey, (3, 3), 0.7, level)
            replicate_border(padded[:, : width + 2 * PAD], PAD)


def replicate_border(padded: Array, pad: int) -> None:
    """Fills the outer `pad` pixels of a picture, in place."""
    inner = padded[pad:-pad, pad:-pad]
    cv2.copyMakeBorder(inner, pad, pad, pad, pad, cv2.BORDER_REPLICATE, padded)


@lru_cache(maxsize=4)
def _layout(height: int, width: int) -> tuple[Array, tuple[int, int]]:
    """The first level on top, and the others side by side below it. Also the shape of it all."""
    rows, left, top = [(PAD, PAD, width, height)], PAD, height + 3 * PAD
    while len(rows) < LEVELS:
        width, height = (width + 1) // 2, (height + 1) // 2
        rows.append((left, top, width, height))
        left += width + 2 * PAD
    layout = np.array(rows, np.int64)
    right, bottom = (layout[:, :2] + layout[:, 2:] + PAD).max(axis=0).tolist()
    return layout, (bottom, right)


def align(
    sources: Array,
    slots: Array,
    anchors: Array,
    warps: Array,
    target: Pyramid,
    guesses: Array,
    top: Array | int,
    bottom: int = 0,
) -> tuple[Array, Array]:
    """Where each patch is in `target`, and its correlation there; 0 if it was not found.

    Patch i lies round `anchors[i]` in the packed pyramid `sources[slots[i]]`, and `warps[i]` turns
    a step in the target into one in the source. The search runs from level `top`, of
    whose pixels it reaches about three, down to level `bottom`.
    """
    anchors, warps, found = (np.array(a, float, order="C") for a in (anchors, warps, guesses))
    patches = sources, slots.astype(np.int64), anchors, warps
    tops = np.full(len(slots), top, np.int64)
    return found, klt_kernels.align(*patches, target.packed, target.layout, found, tops, bottom)


def follow(
    source: Pyramid,
    anchors: Array,
    target: Pyramid,
    guesses: Array,
    top: int,
    bottom: int = 0,
    warps: Array | None = None,
) -> tuple[Array, Array]:
    """`align` for patches that all come from one picture."""
    if warps is None:
        warps = np.broadcast_to(np.eye(2), (len(anchors), 2, 2))
    slots = np.zeros(len(anchors), np.int64)
    return align(source.packed[None], slots, anchors, warps, target, guesses, top, bottom)


def slant(source: Pyramid, anchors: Array, target: Pyramid, found: Array) -> Array:
    """How far along its row each patch moves, once it may also stretch and shear along the row.

    On a floor or a wall, a patch is otherwise matched at the depth of its strongest edge.
    """
    anchors, found = (np.array(a, float, order="C") for a in (anchors, found))
    return klt_kernels.slant(source.packed, anchors, target.packed, target.layout, found)


def corner_strengths(pyramid: Pyramid, pixels: Array) -> Array:
    """The gradient in each patch's weakest direction, in grey levels a pixel, and its share of
    the gradient in the strongest: shape (n, 2)."""
    return klt_kernels.strengths(pyramid.packed, pyramid.layout, np.array(pixels, float, order="C"))
