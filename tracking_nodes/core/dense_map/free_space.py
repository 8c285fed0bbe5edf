"""Free floor: traced along rays from the sensor, and kept as one small raster a submap."""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lidar.ground import polar

_BEARINGS = 360
"""Each holds a column of a LiDAR's or a thinned camera's points."""
_DROP = -0.25
"""Metres of height. A return from lower down is from a stair or a ditch, and frees nothing."""
_SHIFT = 4
"""Fractional bits of a polygon's corners."""
_EDGES = np.linspace(-math.pi, math.pi, _BEARINGS + 1).repeat(2)[1:-1]
_DIRECTIONS = np.column_stack([np.cos(_EDGES), np.sin(_EDGES)])


def trace(points: Array, heights: Array, low: float, high: float) -> Array:
    """The polygon (n, 2) of the rays to the nearest obstacle, or else to the furthest ground."""
    return _polygon(_free_ranges(*polar(points, _BEARINGS), heights, low, high), _DIRECTIONS)


@kernel
def _polygon(ranges: Array, directions: Array) -> Array:
    """Two corners a bearing. A run of bearings that show nothing, as behind a camera, has one."""
    corners, count = np.empty_like(directions), 0
    for k in range(len(directions)):
        if k == 0 or ranges[k // 2] or ranges[(k - 1) // 2]:
            for axis in range(2):
                corners[count, axis] = ranges[k // 2] * directions[k, axis]
            count += 1
    return corners[:count]


@kernel
def _free_ranges(bearings: Array, radii: Array, heights: Array, low: float, high: float) -> Array:
    ground, obstacle = np.zeros(_BEARINGS), np.full(_BEARINGS, np.inf)
    for i, bearing in enumerate(bearings):
        if _DROP < heights[i] < low:
            ground[bearing] = max(ground[bearing], radii[i])
        elif low <= heights[i] < high:
            obstacle[bearing] = min(obstacle[bearing], radii[i])
    for sector in range(_BEARINGS):
        ground[sector] = obstacle[sector] if obstacle[sector] < np.inf else ground[sector]
    return ground


class Raster(NamedTuple):
    cells: Array
    """uint8 (rows along y, columns along x): 1 where the floor is free."""
    corner: Array
    """x and y of the first cell's outer corner."""
    resolution: float

    @classmethod
    def covering(cls, places: Array, resolution: float) -> "Raster":
        """An empty one round places (n, 2), whose cells lie at whole multiples of their side."""
        low, high = np.floor(places.min(0) / resolution), np.floor(places.max(0) / resolution)
        columns, rows = (high - low).astype(int) + 3
        return cls(np.zeros((rows, columns), np.uint8), (low - 1) * resolution, resolution)

    @classmethod
    def of(cls, polygons: Sequence[Array], resolution: float) -> "Raster":
        raster = cls.covering(np.concatenate([np.zeros((1, 2)), *polygons]), resolution)
        for polygon in polygons:
            corners = ((polygon - raster.corner) / resolution - 0.5) * (1 << _SHIFT)
            cv2.fillPoly(raster.cells, [corners.astype(np.int32)], 1, shift=_SHIFT)
        return raster

    def packed(self) -> "PackedRaster":
        data = zlib.compress(self.cells.tobytes(), 1)
        return PackedRaster(data, self.cells.shape, self.corner, self.resolution)

    def outline(self, pose: Array) -> Array:
        """Its corners (4, 2), as seen from above in the outer frame of `pose` (4, 4)."""
        size = np.multiply(self.cells.shape[::-1], self.resolution)
        corners = self.corner + size * [(0, 0), (0, 1), (1, 0), (1, 1)]
        return corners @ pose[:2, :2].T + pose[:2, 3]

    def paint(self, other: "Raster", pose: Array) -> None:
        """Adds the free cells of another, which it must cover. `pose` (4, 4) is the other's."""
        outline = (other.outline(pose) - self.corner) / self.resolution
        left, top = low = np.maximum(outline.min(0), 0).astype(int)
        right, bottom = outline.max(0).astype(int) + 1
        window = self.cells[top:bottom, left:right]
        turn = pose[:2, :2] * other.resolution / self.resolution
        affine = np.column_stack([turn, outline[0] - low + turn.sum(1) / 2 - 0.5])
        window |= cv2.warpAffine(other.cells, affine, window.shape[::-1], flags=cv2.INTER_NEAREST)

    def joined(self, other: "Raster", pose: Array) -> "Raster":
        outlines = np.vstack([self.outline(np.eye(4)), other.outline(pose)])
        both = Raster.covering(outlines, self.resolution)
        both.paint(self, np.eye(4))
        both.paint(other, pose)
        left, top, width, height = cv2.boundingRect(both.cells)
        cells = both.cells[top : top + max(height, 1), left : left + max(width, 1)].copy()
        return both._replace(
            cells=cells, corner=both.corner + np.array([left, top]) * both.resolution
        )


class PackedRaster(NamedTuple):
    """Compressed, so that its size follows the outline of the free floor, and not its box."""

    data: bytes
    shape: tuple[int, ...]
    corner: Array
    resolution: float

    def unpacked(self) -> Raster:
        cells = np.frombuffer(zlib.decompress(self.data), np.uint8).reshape(self.shape)
        return Raster(cells, self.corner, self.resolution)
