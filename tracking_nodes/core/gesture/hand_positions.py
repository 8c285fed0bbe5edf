"""Places a hand that a camera sees in space, by a depth image or a LiDAR's points."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.gesture.hand import PALM

_WINDOW = 2.0
"""Palm widths across the square in which a hand's points are looked for."""
_PLAUSIBLE = (0.55, 1.5)
"""Depths, as shares of what the hand's size suggests. Beyond them lie the floor and the wall."""
_THICKNESS = 0.12
"""Metres behind the nearest points that still belong to the hand, and not to the body."""


def depths_in_image(metres: Array, box: Box, size: tuple[int, int]) -> Array:
    """Those round a box. `size` is the width and height of the picture that the box is in."""
    gain = metres.shape[1] / size[0]
    x, y, w, h = (round(gain * one) for one in _window(box).clipped(*size))
    return metres[y : y + h, x : x + w].ravel()


def depths_in_cloud(points: Array, view_from_lidar: Pose, lens: Lens, box: Box) -> Array:
    """Of the points (n, 3) that the camera sees round a box."""
    seen = view_from_lidar.apply(points)
    seen = seen[(seen[:, 2] > 0) & (seen[:, 2] < _PLAUSIBLE[1] * _depth_by_size(lens, box))]
    offsets = np.abs(lens.project(seen) - box.centre)
    return seen[(offsets < _window(box).w / 2).all(axis=1), 2]


def position_of(depths: Array, lens: Lens, box: Box) -> Vector | None:
    """In the frame that `lens` projects in. None if no depth is of the hand."""
    low, high = np.multiply(_PLAUSIBLE, _depth_by_size(lens, box))
    if not len(depths := depths[(depths > low) & (depths < high)]):
        return None
    depth = np.median(depths[depths <= np.percentile(depths, 5) + _THICKNESS])
    x, y, z = (depth * lens.rays(np.array([box.centre]) - 0.5)[0]).tolist()
    return (x, y, z) if np.isfinite(x + y) else None


def require_registered(metres: Array, size: tuple[int, int], gap: float) -> None:
    """`gap` is the metres between the depth image's frame and the picture's."""
    if gap > 0.005 or abs(metres.shape[1] * size[1] / (metres.shape[0] * size[0]) - 1) > 0.02:
        raise DataError("it is not registered to the image; remap it to the driver's aligned depth")


def _depth_by_size(lens: Lens, box: Box) -> float:
    return lens.pinhole.fx * PALM / box.w


def _window(box: Box) -> Box:
    return Box.around(*box.centre, _WINDOW * box.w, _WINDOW * box.h)
