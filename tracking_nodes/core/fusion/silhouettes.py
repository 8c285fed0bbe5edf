"""Which of a 3D LiDAR's segments have the size or the build of a person."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.fusion.footprint import LENGTH, WIDTH, YAW
from tracking_nodes.core.fusion.segments import Segments

UNCLEAR, OTHER, PERSON_SIZED, HEAD_AND_SHOULDERS = range(4)

_SHORTEST, _TALLEST, _HIGHEST_FEET = 1.3, 2.05, 0.7
"""Metres above the ground."""
_STEEP, _WAIST = math.tan(math.radians(10)), 0.7
"""A top above this elevation may be out of the beams' reach, so this many metres are enough."""
_SLIMMEST, _STRIDE, _BICYCLE, _ARMS = 0.25, 1.1, 2.1, 0.95
"""Metres: the least length, the most on foot and on a bicycle, and the greatest width."""
_HEAD_HEIGHT, _HEAD = 0.22, 0.32
"""Metres: how far a head reaches down from the top, and its greatest breadth."""
_UPPER_BODY = 0.55
"""The share of the height above which the trunk is measured."""
_SHOULDERS, _CHEST, _RIDER = (0.35, 0.8), 0.1, 1.25
"""Metres: the breadth of a trunk, its least depth, and its greatest length on a bicycle."""
_HEAD_SHARE, _TRUNK_SHARE = 0.6, 0.75
"""The most of head over trunk, and the least of trunk over all. A bush is widest below."""
_FEWEST_POINTS = 40
"""Fewer do not show a head."""


def silhouettes(segments: Segments) -> Array:
    """For each segment: one of the four kinds above."""
    own, columns = segments.footprints, segments.columns
    length, width, height = own[:, LENGTH], own[:, WIDTH], segments.top - segments.ground
    cut = (segments.top > _STEEP * np.hypot(own[:, 0], own[:, 1])) & (height > _WAIST)
    levels = segments.ground + np.array([height - _HEAD_HEIGHT, _UPPER_BODY * height])
    tops = columns.top[segments.order]
    head, trunk = (_breadths(segments.points, tops, segments.starts, own, z) for z in levels)
    small = (height < _TALLEST) & (length < _BICYCLE) & (width < _ARMS) & (trunk < _RIDER)
    sized = small & ((height > _SHORTEST) | (cut & (length < _STRIDE))) & (length > _SLIMMEST)
    sized &= segments.bottom - segments.ground < _HIGHEST_FEET
    built = sized & (segments.count >= _FEWEST_POINTS) & (height > _SHORTEST) & (width > _CHEST)
    built &= (trunk > _SHOULDERS[0]) & (trunk < _SHOULDERS[1]) & (trunk > _TRUNK_SHARE * length)
    built &= head < np.minimum(_HEAD, _HEAD_SHARE * trunk)
    return np.select([built, sized, small], [HEAD_AND_SHOULDERS, PERSON_SIZED, UNCLEAR], OTHER)


@kernel
def _breadths(points: Array, tops: Array, starts: Array, own: Array, levels: Array) -> Array:
    """Of each segment's columns that reach above its level, along its length."""
    found = np.zeros(len(own))
    for k in range(len(own)):
        c, s, low, high = math.cos(own[k, YAW]), math.sin(own[k, YAW]), np.inf, -np.inf
        for i in range(starts[k], starts[k + 1]):
            if tops[i] > levels[k]:
                along = c * points[i, 0] + s * points[i, 1]
                low, high = min(low, along), max(high, along)
        found[k] = max(high - low, 0.0)
    return found
