"""Finds ghosts: places where the model still shows a thing that has left."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_grey

_FEWEST = 20
"""Resting pixels. Fewer have no outline to judge by."""
_SQUARE, _WIDE = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)


def edges_of(picture: Array) -> Array:
    return cv2.morphologyEx(to_grey(picture), cv2.MORPH_GRADIENT, _SQUARE)


def find_ghosts(
    resting: Array, seen: Array, moving: Array, model_edges: Array, colour: Array
) -> Array | None:
    """A resting patch whose outline is in the model and not in the frame is a thing gone."""
    if cv2.countNonZero(resting) < _FEWEST:
        return None
    resting = cv2.morphologyEx(resting, cv2.MORPH_CLOSE, _SQUARE)
    count, labels = cv2.connectedComponents(resting, ltype=cv2.CV_32S)
    border = np.flatnonzero((resting & cv2.erode(seen, _WIDE)) > cv2.erode(resting, _SQUARE))
    rim = border[cv2.erode(moving, _WIDE).take(border) == 0]
    owners = labels.take(rim)
    then, now = (
        np.bincount(owners, one.take(rim), count) for one in (model_edges, edges_of(colour))
    )
    # A plain part of a mover rests too, but most of its border lies inside the mover.
    outer, whole = (np.bincount(one, minlength=count) for one in (owners, labels.take(border)))
    gone = (then > 1.5 * now + 3 * outer) & (outer > 0.4 * whole + 10)
    return gone.take(labels) if gone.any() else None
