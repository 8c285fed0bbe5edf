"""Cuts a window out of an image at a fixed size, at a cost that the image's size cannot raise."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array


def read_patch(
    pixels: Array, centre: tuple[float, float], extent: tuple[float, float], size: tuple[int, int]
) -> Array:
    """The `extent` (w, h) round `centre`, resampled to `size` (w, h). Edges are repeated."""
    step_x, step_y = extent[0] / size[0], extent[1] / size[1]
    # Bilinear sampling aliases when it skips pixels, so read twice as finely and average.
    fine = 2 if max(step_x, step_y) > 2 else 1
    step_x, step_y = step_x / fine, step_y / fine
    image_from_patch = np.array(
        [
            [step_x, 0, centre[0] - extent[0] / 2 + step_x / 2 - 0.5],
            [0, step_y, centre[1] - extent[1] / 2 + step_y / 2 - 0.5],
        ]
    )
    patch = cv2.warpAffine(
        pixels,
        image_from_patch,
        (size[0] * fine, size[1] * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA) if fine > 1 else patch
