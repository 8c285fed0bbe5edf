"""Occupancy grids that grow as needed: one map, or one for each particle.

They are made of tiles, which particles share until they change them.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam import grid_kernels
from tracking_nodes.core.laser_slam.grid_kernels import HIGHEST, HITS, LOWEST, TILE, UNIT, X, Y
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.picture import FREE, OCCUPIED, picture_of
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid

FINE = 0.05
"""The size of the cells that scans are matched to, and the final width of the loss."""

_POINT_SIGMA = 0.04
"""More than a scanner's noise, since neighbouring points share their errors."""
_ENOUGH = 25
"""Fewer points may well all be on somebody walking past, so each counts for less."""
_PASTED_HITS = 3
"""What a wall in a finished picture counts for: enough not to be taken for a speck."""


class Matches(NamedTuple):
    poses: Array
    scores: Array
    """The share of the points that fit."""
    information: Array
    """(n, 3, 3) of each pose, from the scan alone, along the axes of the grid."""

    def pose(self, index: int = 0) -> Planar:
        x, y, yaw = self.poses[index].tolist()
        return Planar(x, y, math.remainder(yaw, math.tau))

    def along_robot(self) -> Array:
        """The first pose's information, along its own axes."""
        axes = self.pose().axes
        return axes.T @ self.information[0] @ axes


class Grids:
    def __init__(self, resolution: float, count: int = 1) -> None:
        self.resolution = resolution
        self._corner = np.zeros(2, int)
        """Of the tables, in tiles."""
        self._tables = np.zeros((count, 0, 0), np.int32)
        self._levels = np.zeros((1, TILE * TILE), np.uint8)
        self._spots = np.zeros((1, TILE * TILE, HITS + 1), np.int8)
        self._owned = np.zeros(1, bool)
        self._spare = np.zeros(0, np.int64)

    @classmethod
    def of_surfaces(cls, views: Iterable[tuple[Planar, OrientedScan]]) -> "Grids":
        """Something to match against, without free space."""
        grids, parts, centre = cls(FINE), [], None
        for pose, oriented_scan in views:
            # From a centre nearby, since odometry's own may be too far away for float32.
            centre = centre or Planar(pose.x, pose.y)
            pairs = oriented_scan.surfaces.view(np.complex64) * np.complex64(np.exp(1j * pose.yaw))
            pairs[:, 0] += complex(pose.x - centre.x, pose.y - centre.y)
            parts.append(pairs.view(np.float32))
        if centre:
            surfaces = np.concatenate(parts)
            grids._draw(0, surfaces, len(surfaces), centre, (0.0, 0.0), clears=False)
        return grids

    @classmethod
    def of_walls(cls, occupied: Array, resolution: float) -> "Grids":
        """From a mask whose corner is the origin. A thick wall's cells stand for its middle."""
        grids, mask = cls(resolution), np.asarray(occupied, bool).view(np.uint8)
        rows, columns = np.nonzero(mask)
        weights = cv2.boxFilter(mask, -1, (3, 3), normalize=False)[rows, columns]
        surfaces = np.zeros((len(rows), 4), np.float32)
        surfaces[:, :2] = (np.column_stack([columns, rows]) + 0.5) * resolution
        grids._draw(0, surfaces, len(surfaces), Planar(), (0.0, 0.0), clears=False)
        column, row = -grids._corner * TILE
        tiles = grids._tables[0, (rows + row) // TILE, (columns + column) // TILE]
        slope = np.tile(np.array([-1, 0, 1], np.float32), (3, 1))
        for part, window in ((X, slope), (Y, slope.T.copy())):
            shift = cv2.filter2D(mask, cv2.CV_16S, window)[rows, columns] / weights
            grids._spots[tiles, rows % TILE * TILE + columns % TILE, part] = UNIT * shift
        return grids

    def paste(self, cells: Array) -> None:
        """Starts an empty grid from a trinary picture whose corner is the origin."""
        self._cover(0, 0, *(math.ceil(side / TILE) for side in cells.shape[::-1]))
        for row, tiles in enumerate(self._tables[0]):
            strip = np.full((TILE, len(tiles) * TILE), -1, np.int8)
            part = cells[row * TILE : (row + 1) * TILE]
            strip[: len(part), : cells.shape[1]] = part
            strip = strip.reshape(TILE, -1, TILE).swapaxes(0, 1).reshape(len(tiles), -1)
            strip = strip[known := strip.max(axis=1) >= FREE]
            self._provide(len(strip))
            new, self._spare = np.split(self._spare, [len(strip)])
            tiles[known], self._owned[new] = new, True
            self._levels[new] = np.select([strip == OCCUPIED, strip == FREE], [HIGHEST, LOWEST])
            self._spots[new, :, HITS] = _PASTED_HITS * (strip == OCCUPIED)

    def insert(self, oriented_scan: OrientedScan, pose: Sequence[float], which: int = 0) -> None:
        rays = oriented_scan.surfaces
        if len(oriented_scan.voids):
            rays = np.concatenate([rays, np.zeros((len(oriented_scan.voids), 4), np.float32)])
            rays[len(oriented_scan.surfaces) :, :2] = oriented_scan.voids
        self._draw(
            which,
            rays,
            len(oriented_scan.surfaces),
            Planar(*pose),
            oriented_scan.origin,
            clears=True,
        )

    def match(
        self,
        surfaces: Array,
        starts: Array,
        sigmas: tuple[float, float],
        reach: float,
        expected: Array | None = None,
    ) -> Matches:
        """One batch: each of `starts` in its own grid, or all in the only one.

        The poses are thought to be within `sigmas` (metres and radians) of `expected`, by default
        the starts. Points look for a surface up to about `reach` away.
        """
        scale = np.array([1 / self.resolution, 1 / self.resolution, 1.0])
        corner = np.array([*(self._corner * TILE), 0.0])
        poses = starts * scale - corner
        means = np.broadcast_to(starts if expected is None else expected, poses.shape)
        means = means * scale - corner
        weight = (min(len(surfaces) / _ENOUGH, 1) * self.resolution / _POINT_SIGMA) ** 2 + 1e-9
        stiffness = 1 / (scale * (sigmas[0], sigmas[0], sigmas[1])) ** 2 / weight
        narrowest = max(FINE / self.resolution, 0.7)
        widths = np.array([max(reach / self.resolution / 2, narrowest), narrowest])
        in_cells = surfaces * np.array([scale[0], scale[0], 1, 1])
        scores, information = np.zeros(len(poses)), np.zeros((len(poses), 3, 3))
        maps = self._tables, self._levels, self._spots
        grid_kernels.align(*maps, in_cells, poses, means, stiffness, widths, scores, information)
        information *= weight * np.outer(scale, scale)
        return Matches((poses + corner) / scale, scores / max(len(surfaces), 1), information)

    def resample(self, parents: Array) -> None:
        self._tables = self._tables[parents]
        users = np.bincount(self._tables.ravel(), minlength=len(self._owned))
        users[0] = 2
        self._owned, self._spare = users == 1, np.flatnonzero(users == 0)

    def picture(self, which: int = 0) -> Grid:
        """A copy of what has been seen."""
        maps = self._tables[which], self._levels, self._spots
        return picture_of(*maps, self._corner * TILE, self.resolution)

    def _draw(
        self,
        which: int,
        rays: Array,
        hits: int,
        pose: Planar,
        origin: tuple[float, ...],
        clears: bool,
    ) -> None:
        if not len(rays):
            return
        x, y, scale = pose.x / self.resolution, pose.y / self.resolution, 1 / self.resolution
        turn, start = (
            (math.cos(pose.yaw) * scale, math.sin(pose.yaw) * scale),
            np.array(origin, float),
        )
        left, bottom, right, top = grid_kernels.extent(rays, np.array([x, y, *turn]), start)
        self._cover(left, bottom, right, top)
        touched = (right - left) * (top - bottom)
        self._provide(touched if clears else min(touched, len(rays)))
        column, row = self._corner.tolist()
        placed = np.array([x - column * TILE, y - row * TILE, *turn])
        maps = self._tables[which], self._levels, self._spots, self._owned, self._spare
        used = grid_kernels.draw(*maps, rays, hits, placed, start, clears)
        self._spare = self._spare[used:]

    def _cover(self, left: int, bottom: int, right: int, top: int) -> None:
        """Widens the tables to these tiles."""
        (column, row), (_, rows, columns) = self._corner.tolist(), self._tables.shape
        if column <= left and row <= bottom and right <= column + columns and top <= row + rows:
            return
        low, high = np.array([left, bottom]), np.array([right, top])
        if not self._tables.size:
            self._corner = low
            self._tables = np.zeros((len(self._tables), *(high - low)[::-1]), np.int32)
        before = np.maximum(self._corner - low, 0)
        after = np.maximum(high - self._corner - self._tables.shape[:0:-1], 0)
        if before.any() or after.any():
            margins = (0, 0), (before[1], after[1]), (before[0], after[0])
            self._tables, self._corner = np.pad(self._tables, margins), self._corner - before

    def _provide(self, tiles: int) -> None:
        if len(self._spare) < tiles:
            count = len(self._owned)
            more = max(tiles, count // 2)
            self._levels, self._spots, self._owned = (
                _longer(pool, more) for pool in (self._levels, self._spots, self._owned)
            )
            self._spare = np.concatenate([self._spare, np.arange(count, count + more)])


def _longer(pool: Array, more: int) -> Array:
    """The new part takes no memory until it is used."""
    longer = np.zeros((len(pool) + more, *pool.shape[1:]), pool.dtype)
    longer[: len(pool)] = pool
    return longer
