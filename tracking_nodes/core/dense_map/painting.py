"""The submaps as one occupancy grid and one cloud."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.dense_map.free_space import Raster
from tracking_nodes.core.dense_map.parameters import DenseParameters
from tracking_nodes.core.dense_map.result import FREE, OCCUPIED, UNKNOWN, SavedMap
from tracking_nodes.core.dense_map.submap import Submap, radius_of
from tracking_nodes.core.dense_map.voxels import CONFIRMED, VoxelHash, at_least, moved, selected
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Cloud, Grid, Reading

MOST_POINTS = 500_000
"""In the published cloud: 8 MB."""
UNCOLOURED = 160
"""The grey of a point that no camera saw."""

_LEAST_POINTS = 3
"""In a cell, for an obstacle. Fewer are dust or noise."""
_FRINGE = 0.25
"""A cell with under this share of a neighbour's points holds only the noise of that surface."""
_AROUND = np.ones((3, 3), np.uint8)
_MOST_CELLS = 50_000_000
"""A grid that would be larger gets larger cells: 350 m square at 5 cm."""
_POINT = np.dtype([(name, "f4") for name in ("x", "y", "z", "rgb")])


@dataclass(frozen=True, eq=False)
class MapPainter:
    """A snapshot of the map. It can be drawn later and on another thread."""

    submaps: list[Submap]
    map_from_level: Array
    """The grid lies in the xy plane of `level`, which for a robot is the map's own frame."""
    parameters: DenseParameters
    stamp: int

    def draw(self, topic: str) -> Reading:
        return self.grid() if topic == "map" else self.cloud(MOST_POINTS)

    def grid(self) -> Grid:
        grid = self._level_grid()
        return replace(grid, origin=Pose.from_matrix(self.map_from_level) @ grid.origin)

    def cloud(self, most: int | None = None) -> Cloud:
        count = sum(len(one.voxels) for one in self.submaps)
        voxels = moved(self._voxels(count // most + 1 if most else 1), self.map_from_level)
        points = np.empty(len(voxels), _POINT)
        for axis in "xyz":
            points[axis] = voxels[axis]
        red, green, blue = (voxels[name].astype("<u4") for name in ("red", "green", "blue"))
        packed = np.where(voxels["coloured"], red << 16 | green << 8 | blue, 0x010101 * UNCOLOURED)
        points["rgb"] = packed.astype("<u4").view("<f4")
        return Cloud(self.stamp, self.parameters.map_frame, points)

    def saved(self) -> SavedMap:
        return SavedMap(self._level_grid(), self._voxels(1), self.map_from_level)

    @cached_property
    def _poses(self) -> list[Array]:
        level_from_map = matrices.inverse(self.map_from_level)
        return [level_from_map @ one.pose for one in self.submaps]

    def _voxels(self, stride: int) -> Array:
        """In `level`, with those merged that several submaps have."""
        merged = VoxelHash(self.parameters.resolution)
        for one, pose in zip(self.submaps, self._poses, strict=True):
            voxels = at_least(one.voxels, CONFIRMED)
            voxels = selected(voxels, np.arange(len(voxels)) % stride == 0)
            merged.merge(moved(voxels, pose), create=True)
        return merged.voxels

    def _level_grid(self) -> Grid:
        settings, placed = self.parameters, list(zip(self.submaps, self._poses, strict=True))
        free = self._canvas()
        obstacles = np.zeros(free.cells.shape, np.float32)
        for one, pose in placed:
            free.paint(one.free.unpacked(), pose)
            to_cells = (pose[:2] - np.outer(free.corner, (0, 0, 0, 1))) / free.resolution
            band = settings.min_height, settings.max_height
            _drop(one.voxels, to_cells, *band, obstacles, free.cells)
        cells = np.where(free.cells, np.int8(FREE), np.int8(UNKNOWN))
        cells[_occupied(obstacles)] = OCCUPIED
        left, top, width, height = cv2.boundingRect((cells != UNKNOWN).view(np.uint8))
        cells = np.pad(cells[top : top + height, left : left + width], 1, constant_values=UNKNOWN)
        x, y = (free.corner + (np.array([left, top]) - 1) * free.resolution).round(9).tolist()
        return Grid(self.stamp, settings.map_frame, cells, free.resolution, Pose((x, y, 0.0)))

    def _canvas(self) -> Raster:
        places = [np.zeros((0 if self.submaps else 1, 2))]
        for one, pose in zip(self.submaps, self._poses, strict=True):
            places += [
                one.free.unpacked().outline(pose),
                pose[:2, 3] + [[-one.radius], [one.radius]],
            ]
        corners, size = np.vstack(places), self.parameters.resolution
        excess = np.prod(np.ptp(corners, axis=0) + size) / (_MOST_CELLS * size**2)
        return Raster.covering(corners, size * max(math.ceil(math.sqrt(excess)), 1))


def _occupied(points: Array) -> Array:
    """From the number of points in each cell. Gaps of up to two cells are closed."""
    beside = cv2.dilate(points, _AROUND)
    cells = (points >= _LEAST_POINTS) & (points >= _FRINGE * beside)
    return cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_CLOSE, _AROUND).view(bool)


def as_submap(saved: SavedMap) -> Submap:
    grid = saved.grid
    level_from_grid = grid.origin.matrix
    middle = np.multiply(grid.cells.shape[::-1], grid.resolution / 2)
    level_from_submap = level_from_grid @ matrices.rigid(np.eye(3), np.append(middle, 0))
    voxels = moved(saved.voxels, matrices.inverse(level_from_submap))
    free = Raster((grid.cells == FREE).astype(np.uint8), -middle, grid.resolution)
    return Submap(
        None, level_from_submap, saved.map_from_level, voxels, free.packed(), radius_of(voxels)
    )


@kernel
def _drop(
    voxels: Array, to_cells: Array, low: float, high: float, obstacles: Array, free: Array
) -> None:
    """Counts the points of the obstacles over each cell, and frees the cells that have ground."""
    for one in voxels:
        if one.score < CONFIRMED or not -low < one.height < high:
            continue
        u = (
            to_cells[0, 0] * one.x
            + to_cells[0, 1] * one.y
            + to_cells[0, 2] * one.z
            + to_cells[0, 3]
        )
        v = (
            to_cells[1, 0] * one.x
            + to_cells[1, 1] * one.y
            + to_cells[1, 2] * one.z
            + to_cells[1, 3]
        )
        if not (0 <= u < free.shape[1] and 0 <= v < free.shape[0]):
            continue
        if one.height < low:
            free[int(v), int(u)] = 1
        else:
            obstacles[int(v), int(u)] += one.weight
