"""From a sweep's points to the segments that stand on the ground."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion.columns import find_columns
from tracking_nodes.core.fusion.fragments import join_fragments
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.lidar.ground import ground_levels

_GROUND_REACH = 50.0
"""Metres. Ground is sought at least this far, since beams may first meet it past `max_range`."""
_MIN_OCCLUDER_HEIGHT = 0.06
"""Metres above the ground. Lower points are ground, which must not occlude itself."""
_LEVEL = np.array([1, 1, 0], np.float32)


class Obstacles(NamedTuple):
    segments: Segments
    solid: Array
    """Which points may hide others from the camera."""
    warning: str


def find_obstacles(points: Array, planar: bool, settings: FusionParameters) -> Obstacles:
    """Points are from the sensor, with z up."""
    z, squares = points[:, 2].copy(), np.square(points) @ _LEVEL
    standing = (squares >= settings.min_range**2) & (squares < settings.max_range**2)
    levels = None if planar else ground_levels(points, max(settings.max_range, _GROUND_REACH))
    warning = ""
    if levels is None:
        solid, standing = np.ones(len(z), bool), standing & (np.abs(z) < settings.max_height)
        levels = z.copy() if planar else np.full_like(z, z[standing].min(initial=0))
        if not planar and len(z):
            warning = "no ground is in view, so none is removed; check that TF has the LiDAR's tilt"
    else:
        heights = z - levels
        solid = heights > _MIN_OCCLUDER_HEIGHT
        standing &= (heights > settings.min_height) & (heights < settings.max_height)
    columns = find_columns(points, levels, standing, settings.voxel_size)
    segments = Segments(columns, columns.cluster)
    return Obstacles(join_fragments(segments, planar), solid, warning)
