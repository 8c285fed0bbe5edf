"""What tracking finds in one frame."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, row_lengths
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.visual_odometry.frame import Frame

_STILL, _STILL_SHARE = 0.5, 0.85
"""Pixels, about a real camera's noise; and the share of landmarks that must move by less."""


class FeatureTrack(NamedTuple):
    """The landmarks that were found in one frame."""

    frame: Frame
    world_from_view: Array
    ids: Array
    """In rising order."""
    pixels: Array
    likeness: Array
    """How well each still resembles its anchor's patch, from 0 to 1."""
    velocity: Array = np.zeros(6)
    """Of the view in its own frame, linear then angular."""
    still: bool = False
    """Whether it `stands_as` the frame before it."""

    def stands_as(self, earlier: "FeatureTrack") -> bool:
        """Whether nearly all of an earlier frame's landmarks are at the same pixels in this one."""
        places = np.minimum(self.ids.searchsorted(earlier.ids), len(self.ids) - 1)
        shifts = row_lengths(self.pixels.take(places, axis=0) - earlier.pixels)
        same = (self.ids[places] == earlier.ids) & (shifts < _STILL)
        return bool(np.count_nonzero(same) > _STILL_SHARE * len(same))


def velocity_of(step: Array, nanoseconds: int) -> Array:
    """Zero for a step that took too long to say anything about the speed at its end."""
    if not 0 < nanoseconds <= SECOND:
        return np.zeros(6)
    return matrices.to_vector(step) * (SECOND / nanoseconds)
