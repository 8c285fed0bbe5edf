"""Scores an occupancy grid against the true obstacles of a simulated scene."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.result import FREE, OCCUPIED
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.sources.simulator.shapes import BOX, ELLIPSOID, Shape

_PIXEL = 0.01
"""Metres, of the true floor plan."""
_WITHIN = 1.5
"""Cells from a cell's centre, so that the cell itself is within one cell."""
_TILE, _SHIFTS = 4.0, np.arange(-0.6, 0.61, 0.025)
"""Metres: the squares that are aligned one by one, and the shifts that are tried on each."""
_BESIDE = 3.0, 20.0
"""Cells from a wall, between which an occupied cell is a second copy of it."""
_SHORTEST = 10
"""Cells of such a copy. Fewer are a speck, which counts as blocked floor."""


class GridScore(NamedTuple):
    placed: float
    """The share of the occupied cells that are within a cell of a true obstacle."""
    found: float
    """The share of the true wall in view that has an occupied cell within a cell."""
    blocked: float
    """The share of the mapped open floor that is occupied."""
    doubled: float
    """Metres of wall that are drawn twice."""


class FloorPlan:
    """The distance from any place to the nearest solid within a band of heights."""

    def __init__(self, shapes: Sequence[Shape], low: float, high: float) -> None:
        corners = np.concatenate([one.corners() for one in shapes])[:, :2]
        self._corner = corners.min(0) - 2
        columns, rows = (np.ptp(corners, axis=0) + 4) // _PIXEL
        open_floor = np.ones((int(rows), int(columns)), np.uint8)
        for shape in shapes:
            if (outline := _outline(shape, low, high)) is not None:
                cv2.fillPoly(open_floor, [self._pixels(outline).astype(np.int32)], 0)
        self._distances = _PIXEL * cv2.distanceTransform(open_floor, cv2.DIST_L2, 5)

    def distance(self, places: Array) -> Array:
        u, v = np.moveaxis(self._pixels(places).astype(int), -1, 0)
        rows, columns = self._distances.shape
        return self._distances[v.clip(0, rows - 1), u.clip(0, columns - 1)]

    def _pixels(self, places: Array) -> Array:
        return np.rint((places - self._corner) / _PIXEL)


def score(grid: Grid, scene_from_map: Array, plan: FloorPlan, walls: Array) -> GridScore:
    """`walls` (n, 2) are the places on obstacles that the sensor had in view."""
    occupied, free = (_centres(grid, value, scene_from_map) for value in (OCCUPIED, FREE))
    if not len(occupied):
        return GridScore(0.0, 0.0, 0.0, 0.0)
    within = _WITHIN * grid.resolution
    wrong = plan.distance(occupied) > within
    return GridScore(
        1 - wrong.mean(),
        float((KDTree(occupied).query(walls)[0] <= within).mean()),
        wrong.sum() / max(wrong.sum() + (plan.distance(free) > within).sum(), 1),
        _doubled(occupied, plan, grid.resolution),
    )


def _doubled(occupied: Array, plan: FloorPlan, cell: float) -> float:
    """Drift moves a whole tile, which a shift undoes. No shift fits both copies of a wall."""
    shifts = np.array(list(itertools.product(_SHIFTS, repeat=2)))
    tiles = np.unique(np.floor(occupied / _TILE), axis=0, return_inverse=True)[1].ravel()
    strays = []
    for tile in range(tiles.max() + 1):
        places = occupied[tiles == tile]
        costs = plan.distance(places[::3] + shifts[:, None]).clip(max=_BESIDE[0] * cell).sum(1)
        off = plan.distance(places + shifts[costs.argmin()]) / cell
        strays.append(places[(off > _BESIDE[0]) & (off < _BESIDE[1])])
    if not len(cells := np.floor(np.concatenate(strays) / cell).astype(int)):
        return 0.0
    picture = np.zeros(np.ptp(cells, axis=0) + 1, np.uint8)
    picture[tuple((cells - cells.min(0)).T)] = 1
    lengths = np.hypot(*cv2.connectedComponentsWithStats(picture)[2][1:, 2:4].T)
    return float(lengths[lengths >= _SHORTEST].sum() * cell)


def _centres(grid: Grid, value: int, scene_from_map: Array) -> Array:
    rows, columns = np.nonzero(grid.cells == value)
    places = np.column_stack([columns + 0.5, rows + 0.5, 0 * rows]) * grid.resolution
    return matrices.apply(scene_from_map @ grid.origin.matrix, places)[:, :2]


def _outline(shape: Shape, low: float, high: float) -> Array | None:
    """From above, of the part of an upright shape that is within the band."""
    half = np.divide(shape.size, 2)
    gap = abs(np.clip(shape.centre[2], low, high) - shape.centre[2])
    if gap >= half[2]:
        return None
    angles = np.linspace(0, 2 * np.pi, 32)
    unit = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    if shape.form == BOX:
        unit = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    elif shape.form == ELLIPSOID:
        unit *= np.sqrt(1 - (gap / half[2]) ** 2)
    return shape.pose.apply(unit * half)[:, :2]
