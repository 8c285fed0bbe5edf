"""A grid's tiles as the map that is published."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.grid_kernels import EVEN, TILE, UNKNOWN
from tracking_nodes.core.stream.readings import Grid

FREE, OCCUPIED, UNSEEN = 0, 100, -1
"""The cell values of nav_msgs/OccupancyGrid."""

_VALUES = np.where(np.arange(256) > EVEN, OCCUPIED, FREE).astype(np.int8)
_VALUES[UNKNOWN] = UNSEEN
_AROUND, _SPECK = (5, 5), 2
"""With no more hits than this in so many cells, it was a passer-by or a stray return."""


def picture_of(levels: Array, hits: Array, corner: Array, resolution: float) -> Grid:
    """From arrays by row and column of tiles. Cropped, with one unknown cell round it."""
    shape = levels.shape[0] * TILE, levels.shape[1] * TILE
    cells, hits = (
        tiles.reshape(*tiles.shape[:2], TILE, TILE).swapaxes(1, 2).reshape(shape)
        for tiles in (_VALUES[levels], hits)
    )
    seen = cells != UNSEEN
    rows, columns = np.flatnonzero(seen.any(axis=1)), np.flatnonzero(seen.any(axis=0))
    if not len(rows):
        return Grid(0, "", np.full((1, 1), UNSEEN, np.int8), resolution, Pose())
    crop = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    cells = np.pad(_without_specks(cells[crop], hits[crop]), 1, constant_values=UNSEEN)
    x, y = ((corner + np.array([columns[0], rows[0]]) - 1) * resolution).round(9).tolist()
    return Grid(0, "", cells, resolution, Pose((x, y, 0.0)))


def _without_specks(cells: Array, hits: Array) -> Array:
    """A speck becomes what most cells round it are."""

    def around(counts: Array) -> Array:
        whole = counts.astype(np.uint8)
        return cv2.boxFilter(whole, -1, _AROUND, normalize=False, borderType=cv2.BORDER_CONSTANT)

    occupied = cells == OCCUPIED
    specks = occupied & (around(hits * occupied) <= _SPECK)
    cells[specks] = np.where(around(cells == FREE)[specks] > np.prod(_AROUND) / 2, FREE, UNSEEN)
    return cells
