"""Makes a finished picture part of a pose graph, so that new scans are matched and drawn to it."""

import math
from dataclasses import replace

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph, GraphKeyframe, Uncertainty
from tracking_nodes.core.laser_slam.grids import FINE
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.oriented_scan import oriented_scan_of
from tracking_nodes.core.laser_slam.picture import (
    FREE,
    OCCUPIED,
    UNSEEN,
    cells_at,
    centres_of,
    values_at,
)
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.ray_check import OCCUPIED_THRESHOLD
from tracking_nodes.core.stream.readings import Grid

_FREE_BELOW = 25
"""Percent occupancy under which a cell is free, as map_saver's usual 0.25."""
_SPACING = 1.5
"""Metres between virtual keyframes, so that the robot is always near enough to match one."""
_RAYS, _SIGHT = 360, 12.0
"""Of a virtual scan, and its reach in metres."""
_SMEAR = 0.15
"""Metres. A wall up to this thick is one surface seen with noise, so a ray ends in its middle."""
_RIGID = Uncertainty((1e-3, 1e-4), np.zeros(2), 0.0)
"""Between two virtual keyframes: a picture does not bend."""
_SAME_FLOOR = 0.7
"""The share of a graph's walls that a picture must still show, to be an edit of the graph's own."""


def graph_of(saved: LaserMap) -> FloorGraph:
    """Its own graph, or else fixed keyframes whose scans are cast in its picture."""
    if saved.damage:
        raise FileError(f"{saved.damage}; restore it, or remove it to go on from the picture alone")
    if saved.graph:
        return saved.graph
    graph = FloorGraph(saved.grid.resolution)
    graph.backdrop = grid = _trinary(saved.grid)
    map_from_grid, cell = Planar.of(grid.origin), grid.resolution
    for serial, (column, row) in enumerate(_viewpoints(grid)):
        points = _cast(grid.cells, column + 0.5, row + 0.5, _SIGHT / cell, _SMEAR / cell) * cell
        scan = oriented_scan_of(points, (0.0, 0.0), np.zeros((0, 2)), 0.7 * FINE)
        pose = map_from_grid @ Planar((column + 0.5) * cell, (row + 0.5) * cell)
        if number := graph.add(GraphKeyframe(0, serial, pose, scan, fixed=True), pose):
            graph.constraint(number - 1, number, graph.pose(number - 1).to(pose), _RIGID, False)
    if not graph.keyframes:
        raise FileError("the map has no free cells, so it has no place for the robot")
    return graph


def after_edit(graph: FloorGraph, walls: Array, picture: Grid) -> FloorGraph | None:
    """For a picture that has changed since it was drawn, with `walls` (n, 2), from this graph.

    The picture then stands for all earlier scans. None if it is of another floor or frame.
    """
    picture = _trinary(picture)
    index, inside = cells_at(picture, walls)
    if (picture.cells[index] == OCCUPIED).sum() <= _SAME_FLOOR * inside.sum():
        return None
    added = picture.cells == OCCUPIED
    added[index] = False
    edited = graph.copy()
    edited.backdrop, edited.resolution, edited.views = picture, picture.resolution, []
    edited.keyframes = [replace(one, fixed=True) for one in graph.keyframes]
    still = graph.painted[values_at(picture, graph.painted) == OCCUPIED]
    edited.painted = np.vstack([still, centres_of(picture, added)])
    return edited


def overlaid(under: Grid | None, over: Grid, resolution: float) -> Grid:
    """Both pictures in the cells of `under`. Where both know a cell, `over` counts."""
    map_from_grid, pictures = Planar.of(under.origin) if under else Planar(), [under, over]
    outline = np.vstack([_corners(one) for one in pictures if one])
    corners = map_from_grid.inverse().apply(outline) / resolution
    low, high = np.floor(corners.min(axis=0) + 1e-6), np.ceil(corners.max(axis=0) - 1e-6)
    map_from_grid @= Planar(*(low * resolution).tolist())
    cells = np.full((high - low).astype(int)[::-1], UNSEEN, np.int8)
    both = Grid(0, "", cells, resolution, map_from_grid.spatial)
    for one in filter(None, pictures):
        for row in range(len(cells)):
            places = np.column_stack([np.arange(cells.shape[1]), np.full(cells.shape[1], row)])
            values = values_at(one, map_from_grid.apply((places + 0.5) * resolution))
            np.copyto(cells[row], values, where=values != UNSEEN)
        # Sampling alone would leave gaps in a thin wall that is turned.
        cells[cells_at(both, centres_of(one, one.cells == OCCUPIED))[0]] = OCCUPIED
    return both


def _corners(grid: Grid) -> Array:
    size = np.array(grid.cells.shape[::-1]) * grid.resolution
    return Planar.of(grid.origin).apply(size * [(0, 0), (1, 0), (0, 1), (1, 1)])


def warm_up() -> None:
    _cast(np.full((2, 2), FREE, np.int8), 0.5, 0.5, 1.0, 1.0)


def _trinary(grid: Grid) -> Grid:
    cells = np.full(grid.cells.shape, UNSEEN, np.int8)
    cells[grid.cells >= OCCUPIED_THRESHOLD] = OCCUPIED
    cells[grid.cells.view(np.uint8) < _FREE_BELOW] = FREE
    return replace(grid, cells=cells)


def _viewpoints(grid: Grid) -> list[tuple[int, int]]:
    """In each square of the floor, the column and row of the free cell with most room round it."""
    step, found = math.ceil(_SPACING / grid.resolution), []
    for bottom in range(0, len(grid.cells), step):
        free = (grid.cells[bottom : bottom + step] == FREE).view(np.uint8)
        for left in (np.unique(np.flatnonzero(free.any(axis=0)) // step) * step).tolist():
            room = cv2.distanceTransform(np.pad(free[:, left : left + step], 1), cv2.DIST_L2, 3)
            row, column = divmod(int(room.argmax()), room.shape[1])
            found.append((left + column - 1, bottom + row - 1))
    return found


@kernel
def _cast(cells: Array, x: float, y: float, reach: float, smear: float) -> Array:
    """Where rays from a place meet walls, as seen from there. Lengths are in cells."""
    points, count = np.zeros((_RAYS, 2)), 0
    for ray in range(_RAYS):
        cos, sin = math.cos(ray * 2 * math.pi / _RAYS), math.sin(ray * 2 * math.pi / _RAYS)
        along, entered = 0.0, -1.0
        while along < reach and (entered < 0 or along - entered < smear):
            column, row = x + along * cos, y + along * sin
            if not (0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]):
                break
            if cells[int(row), int(column)] == OCCUPIED:
                entered = along if entered < 0 else entered
            elif entered >= 0:
                break
            along += 0.25
        if entered >= 0:
            middle = (entered + along - 0.25) / 2
            points[count, 0], points[count, 1], count = middle * cos, middle * sin, count + 1
    return points[:count]
