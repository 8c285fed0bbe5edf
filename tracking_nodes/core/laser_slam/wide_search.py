"""Finds where some points fit a map, by trying every shift and turn of a window in coarse steps."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.picture import FREE, OCCUPIED
from tracking_nodes.core.laser_slam.planar import Planar

SIGHT = 12.0
"""Metres. Points further from the robot are left out."""

_CELL, _TURN = 0.2, 0.025
"""Metres and radians per step. One step in yaw moves a point at 8 m by one cell."""
_MOST_POINTS, _FEWEST_POINTS = 400, 40
"""Occupied cells in the query. More cost time, and fewer fit in too many places."""
_ON_WALL, _BY_WALL, _IN_THE_OPEN = 10, 5, -6
"""A point's score on a wall, beside one and in free space. Small, since sums are 16-bit."""
_MIN_SCORE = 0.4
"""As a share of a perfect fit. Less accepts wrong places; more misses partial overlaps."""
_RIVAL_RATIO, _RIVAL_GAP = 0.8, 0.8
"""A fit is ambiguous if another has this share of its score, this many metres away."""


def search(
    views: Iterable[tuple[Planar, OrientedScan]],
    points: Array,
    around: Planar,
    reach: float,
    turn: float,
) -> Planar | None:
    """The pose from which `points` fit the map that `views` make, if only one does."""
    points = points[np.hypot(*points.T) < SIGHT]
    points = points[np.unique(np.floor(points / _CELL) @ (1, 1j), return_index=True)[1]]
    if len(points) < _FEWEST_POINTS:
        return None
    points = points[:: math.ceil(len(points) / _MOST_POINTS)]
    shifts, half = math.ceil(reach / _CELL), math.ceil((reach + SIGHT) / _CELL) + 2
    centre = np.round(np.array(around[:2]) / _CELL)
    rewards = _rewards(views, centre - half, 2 * half)
    yaws = around.yaw + _TURN * np.arange(-math.ceil(turn / _TURN), math.ceil(turn / _TURN) + 1)
    turned = np.exp(1j * yaws)[:, None] * (points @ (1, 1j)) / _CELL
    cells = np.floor(np.stack([turned.real, turned.imag], -1)).astype(np.int64) + half - shifts
    sums = _correlate(rewards, cells, 2 * shifts + 1)

    scores = sums.max(axis=0) / (_ON_WALL * len(points))
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    rows, columns = np.indices(scores.shape)
    rival = scores[np.hypot(rows - row, columns - column) * _CELL > _RIVAL_GAP].max(initial=0)
    if scores[row, column] < max(_MIN_SCORE, rival / _RIVAL_RATIO):
        return None
    x, y = ((centre + np.array([column, row]) - shifts) * _CELL).tolist()
    return Planar(x, y, float(yaws[sums[:, row, column].argmax()]))


def warm_up() -> None:
    _correlate(np.zeros((1, 1), np.int16), np.zeros((1, 1, 2), np.int64), 1)


def _rewards(views: Iterable[tuple[Planar, OrientedScan]], corner: Array, size: int) -> Array:
    """What a point earns in each cell of a square. One in known free space speaks against."""
    grids = Grids(_CELL)
    for pose, oriented_scan in views:
        grids.insert(oriented_scan, pose)
    picture = grids.picture()
    walls = (picture.cells == OCCUPIED).astype(np.uint8)
    near = cv2.dilate(walls, np.ones((3, 3), np.uint8))
    kinds = [walls > 0, near > 0, picture.cells == FREE]
    rewards = np.select(kinds, [_ON_WALL, _BY_WALL, _IN_THE_OPEN]).astype(np.int16)
    x, y = np.round(np.array(picture.origin.translation[:2]) / _CELL) - corner
    shift = np.array([[1, 0, x], [0, 1, y]])
    return cv2.warpAffine(rewards, shift, (size, size), flags=cv2.INTER_NEAREST)


@kernel
def _correlate(rewards: Array, cells: Array, size: int) -> Array:
    sums = np.zeros((len(cells), size, size), np.int16)
    for turn in range(len(cells)):
        for point in range(cells.shape[1]):
            column, row = cells[turn, point, 0], cells[turn, point, 1]
            for up in range(size):
                total, earned = sums[turn, up], rewards[row + up, column : column + size]
                for across in range(size):
                    total[across] += earned[across]
    return sums
