"""A grid's tiles as the map that is published. Only the result is as large as the bounding box."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.grid_kernels import EVEN, HITS, TILE, UNKNOWN
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid

FREE, OCCUPIED, UNSEEN = 0, 100, -1
"""The cell values of nav_msgs/OccupancyGrid."""

_AROUND, _SPECK = 2, 2
"""With no more hits than this within so many cells, it was a passer-by or a stray return."""


def picture_of(table: Array, levels: Array, spots: Array, corner: Array, resolution: float) -> Grid:
    """`corner` is the table's, in cells. Cropped, with one unknown cell round it."""
    tiles = np.argwhere(table)
    seen = (levels[table[tiles[:, 0], tiles[:, 1]]] != UNKNOWN).reshape(-1, TILE, TILE)
    rows = (tiles[:, :1] * TILE + np.arange(TILE))[seen.any(axis=2)]
    columns = (tiles[:, 1:] * TILE + np.arange(TILE))[seen.any(axis=1)]
    if not len(rows):
        return Grid(0, "", np.full((1, 1), UNSEEN, np.int8), resolution, Pose())
    cells = np.full((np.ptp(rows) + 3, np.ptp(columns) + 3), UNSEEN, np.int8)
    bottom, left = rows.min() - 1, columns.min() - 1
    _render(table, levels, spots, bottom, left, cells)
    x, y = ((corner + np.array([left, bottom])) * resolution).round(9).tolist()
    return Grid(0, "", cells, resolution, Pose((x, y, 0.0)))


def centres_of(grid: Grid, chosen: Array) -> Array:
    """The places (n, 2) in the map of the cells in a mask."""
    rows, columns = np.nonzero(chosen)
    return Planar.of(grid.origin).apply((np.column_stack([columns, rows]) + 0.5) * grid.resolution)


def cells_at(grid: Grid, places: Array) -> tuple[tuple[Array, Array], Array]:
    """The rows and columns of those places (n, 2) that lie in the grid, and which those are."""
    within = np.floor(Planar.of(grid.origin).inverse().apply(places) / grid.resolution).astype(int)
    inside = np.asarray(((within >= 0) & (within < grid.cells.shape[::-1])).all(axis=1))
    return (within[inside, 1], within[inside, 0]), inside


def values_at(grid: Grid, places: Array) -> Array:
    index, inside = cells_at(grid, places)
    values = np.full(len(places), UNSEEN, np.int8)
    values[inside] = grid.cells[index]
    return values


@kernel
def _render(table: Array, levels: Array, spots: Array, bottom: int, left: int, out: Array) -> None:
    for up in range(table.shape[0]):
        for across in range(table.shape[1]):
            tile = table[up, across]
            for cell in range(TILE * TILE if tile else 0):
                row, column = up * TILE + cell // TILE, across * TILE + cell % TILE
                if levels[tile, cell] > EVEN:
                    out[row - bottom, column - left] = _despeckled(
                        table, levels, spots, row, column
                    )
                elif levels[tile, cell] != UNKNOWN:
                    out[row - bottom, column - left] = FREE


@kernel
def _despeckled(table: Array, levels: Array, spots: Array, row: int, column: int) -> int:
    """The value of an occupied cell. A speck becomes what most cells round it are."""
    hits = free = 0
    for y in range(max(row - _AROUND, 0), min(row + _AROUND + 1, table.shape[0] * TILE)):
        for x in range(max(column - _AROUND, 0), min(column + _AROUND + 1, table.shape[1] * TILE)):
            tile, cell = table[y // TILE, x // TILE], y % TILE * TILE + x % TILE
            if levels[tile, cell] > EVEN:
                hits += spots[tile, cell, HITS]
            elif levels[tile, cell] != UNKNOWN:
                free += 1
    if hits > _SPECK:
        return OCCUPIED
    return FREE if 2 * free > (2 * _AROUND + 1) ** 2 else UNSEEN
