"""Space carving: a voxel that a view sees through held something that moves."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.dense_map.voxels import MOST_SCORE, VOXEL
from tracking_nodes.core.lidar.range_view import ON_SURFACE, SEEN_THROUGH, RangeView

_MISS = 3
"""What being seen through takes off a score, to which being seen adds 1."""
_MARGIN = 0.08
"""Metres within which a near return is the voxel's own, for the error of poses."""


def carve(view: RangeView, voxels: Array, odom_from_voxels: Array) -> None:
    """Changes the scores of the voxels that the view sees, or sees through."""
    places = voxels.view(np.float32).reshape(-1, VOXEL.itemsize // 4)
    # A LiDAR seldom hits a voxel twice, so a return beside it confirms it.
    _vote(voxels, view.compare(places, odom_from_voxels, _MARGIN), int(view.model.spherical))


@kernel
def _vote(voxels: Array, verdicts: Array, hit: int) -> None:
    for i in range(len(voxels)):
        change = hit * (verdicts[i] == ON_SURFACE) - _MISS * (verdicts[i] == SEEN_THROUGH)
        voxels[i].score = min(max(voxels[i].score + change, -MOST_SCORE), MOST_SCORE)
