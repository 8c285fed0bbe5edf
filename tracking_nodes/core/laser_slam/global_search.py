"""Finds where some points fit an occupancy grid, by trying every heading on all of its free floor.

It is a correlative search in coarse cells. The map is kept as tiles, and only those that hold
something, so time and memory follow the mapped floor and not its bounding box.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.ray_check import OCCUPIED_THRESHOLD
from tracking_nodes.core.stream.readings import Grid

_CELL, _HEADINGS = 0.2, 240
"""Metres per step, and steps in a full turn. One step in yaw moves a point at 8 m by one cell."""
_TILE = 32
"""Cells along a tile. A row of it fills the processor's vector registers."""
_SIGHT = 19.0
"""Metres. A point further from the robot may miss its wall by over a cell, and is left out."""
_MOST_POINTS = 200
"""Each in a cell of its own. The time goes with their number."""
_SAMPLE = 40
"""Points that are tried first. Their mean score is good to a tenth of a perfect one."""
_ON_WALL, _IN_THE_OPEN = 20, -10
"""A point's score on a wall and in free space. Beyond the map it is 0. Sums are 16-bit."""
_WALL_SIGMA = 0.15
"""Metres from a wall over which the score falls: the rounding of the pose and of the point."""
_DISTINCT = 0.5, 0.2
"""Metres or radians from which two poses are different places."""
_PEAKS_PER_PLACE = 20
"""Peaks that are sorted for each hypothesis. One place has a peak at each of several headings."""


class Hypothesis(NamedTuple):
    map_from_base: Planar
    """Good to about 0.2 m and 2 degrees, which is near enough for `Grids.match`."""
    score: float
    """1 if all points lie on walls. Those beyond the map add 0, and those in free space less."""


class GlobalSearch:
    """Made once for a map. `search` changes nothing, so it may run on any thread."""

    def __init__(self, grid: Grid) -> None:
        factor = max(round(_CELL / grid.resolution), 1)
        self._cell, self._map_from_grid = factor * grid.resolution, Planar.of(grid.origin)
        self._rewards: dict[tuple[int, int], Array] = {}
        self._floors: dict[tuple[int, int], Array] = {}
        """Where the robot can stand. Like `_rewards`, by a tile's column and row."""
        size = factor * _TILE
        for row in range(math.ceil(len(grid.cells) / size)):
            known = grid.cells[row * size : (row + 1) * size].max(axis=0) >= 0
            for column in np.unique(np.flatnonzero(known) // size).tolist():
                self._rewards[column, row], floor = _tile(grid, column * size, row * size, factor)
                if floor.any():
                    self._floors[column, row] = floor

    def search(self, points: Array, most: int = 50) -> list[Hypothesis]:
        """The best poses for `points` (n, 2), which are in the robot's frame. The best is first.

        No two are the same place, and each is on free floor. Rays are not traced, so a caller
        should check what they pass through.
        """
        cells = self._turned(points)
        if not cells.size or not self._floors:
            return []
        reach = math.ceil(np.abs(cells).max() / _TILE)
        width = (2 * reach + 1) * _TILE
        offsets = ((cells + reach * _TILE) @ (1, width)).astype(np.uint64)
        peaks = np.zeros((0, 4), np.int64)
        for (column, row), floor in self._floors.items():
            least = peaks[-1, 3] if len(peaks) == most * _PEAKS_PER_PLACE else 0
            found = _peaks(self._window(column, row, reach).ravel(), width, offsets, floor, least)
            peaks = np.concatenate([peaks, found + np.array([column, row, 0, 0]) * _TILE])
            peaks = peaks[np.argsort(-peaks[:, 3], kind="stable")[: most * _PEAKS_PER_PLACE]]
        poses = np.column_stack(
            [(peaks[:, :2] + 0.5) * self._cell, peaks[:, 2] * math.tau / _HEADINGS]
        )
        scores = (peaks[:, 3] / (_ON_WALL * cells.shape[1])).tolist()
        return [
            Hypothesis(self._map_from_grid @ Planar(*poses[at].tolist()), scores[at])
            for at in distinct(poses, most)
        ]

    def _turned(self, points: Array) -> Array:
        """(headings, n, 2): the cell of each point, from the robot's. n is a multiple of 4."""
        places = np.asarray(points, float) @ (1, 1j)
        places = places[np.abs(places) < _SIGHT] / self._cell
        places = places[np.unique(places.round(), return_index=True)[1]]
        # Steps of the golden ratio make any first few points an even sample of them all.
        order = np.argsort(np.arange(len(places)) * (math.sqrt(5) - 1) / 2 % 1)
        places = places[order[: min(len(places), _MOST_POINTS) // 4 * 4]]
        turned = np.exp(1j * math.tau / _HEADINGS * np.arange(_HEADINGS))[:, None] * places
        return np.stack([turned.real, turned.imag], -1).round().astype(np.int64)

    def _window(self, column: int, row: int, reach: int) -> Array:
        """The rewards of a tile and of those within `reach` tiles of it."""
        count = 2 * reach + 1
        window = np.zeros((count, _TILE, count, _TILE), np.int16)
        for up, across in np.ndindex(count, count):
            window[up, :, across] = self._rewards.get(
                (column + across - reach, row + up - reach), 0
            )
        return window


def distinct(poses: Array, most: int) -> list[int]:
    """The indices of the first poses (n, 3) that are not the same place as an earlier one."""
    left, kept = np.arange(len(poses)), list[int]()
    while len(left) and len(kept) < most:
        kept.append(int(left[0]))
        x, y, yaw = (poses[left] - poses[left[0]]).T
        left = left[(np.hypot(x, y) > _DISTINCT[0]) | (np.abs(wrapped(yaw)) > _DISTINCT[1])]
    return kept


def warm_up() -> None:
    GlobalSearch(Grid(0, "", np.zeros((1, 1), np.int8), _CELL, Planar().spatial)).search(
        np.vstack([np.eye(2), -np.eye(2)])
    )


def _tile(grid: Grid, left: int, bottom: int, factor: int) -> tuple[Array, Array]:
    """The rewards and the floor of a tile, whose cells are `factor` of the grid's wide."""
    margin = math.ceil(3 * _WALL_SIGMA / grid.resolution)
    size = factor * _TILE + 2 * margin
    x, y = left - margin, bottom - margin
    part = grid.cells[max(y, 0) : y + size, max(x, 0) : x + size]
    cells = np.full((size, size), -1, np.int8)
    cells[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    clear = cells < OCCUPIED_THRESHOLD
    gaps = cv2.distanceTransform(clear.astype(np.uint8), cv2.DIST_L2, 5).clip(max=size)
    near, free = np.exp(-0.5 * (gaps * grid.resolution / _WALL_SIGMA) ** 2), clear & (cells >= 0)
    rewards, floor = (
        fine[margin:-margin, margin:-margin].reshape(_TILE, factor, _TILE, factor).mean(axis=(1, 3))
        for fine in (_ON_WALL * near + _IN_THE_OPEN * free * (1 - near), free)
    )
    return rewards.round().astype(np.int8), floor > 0


@kernel
def _peaks(window: Array, width: int, offsets: Array, floor: Array, least: int) -> Array:
    """Column, row, heading and sum of the local maxima above `least`, for one tile of floor."""
    found, count = np.empty((len(offsets) * _TILE, 4), np.int64), 0
    sums, promising = np.zeros((_TILE, _TILE), np.int16), np.zeros(_TILE, np.bool_)
    rows = [row for row in range(_TILE) if floor[row].any()]
    for heading in range(len(offsets)):
        for row in rows:
            promising[row] = _score_row(window[row * width :], offsets[heading], sums[row], least)
        for row in rows:
            if not promising[row]:
                continue
            for column in range(_TILE):
                total = sums[row, column]
                if total > least and floor[row, column] and _is_peak(sums, floor, row, column):
                    if count == len(found):
                        found = np.concatenate((found, found))
                    found[count, 0], found[count, 1] = column, row
                    found[count, 2], found[count, 3] = heading, total
                    count += 1
    return found[:count]


@kernel
def _score_row(window: Array, offsets: Array, sums: Array, least: int) -> bool:
    """Gives up on a row in which a sample of the points puts no pose on course for `least`."""
    for at in range(_TILE):
        sums[at] = 0
    sample = min(_SAMPLE, len(offsets))
    _correlate(window, offsets, 0, sample, sums)
    best = sums[0]
    for at in range(_TILE):
        best = max(best, sums[at])
    if best * len(offsets) < least * sample:
        return False
    _correlate(window, offsets, sample, len(offsets), sums)
    return True


@kernel
def _correlate(window: Array, offsets: Array, start: int, end: int, sums: Array) -> None:
    """Unsigned indices let the inner loop use vectors, and four points at once save stores."""
    for first in range(start, end, 4):
        a, b, c, d = offsets[first], offsets[first + 1], offsets[first + 2], offsets[first + 3]
        for at in range(np.uint64(_TILE)):
            sums[at] += window[a + at] + window[b + at] + window[c + at] + window[d + at]


@kernel
def _is_peak(sums: Array, floor: Array, row: int, column: int) -> bool:
    for up in range(max(row - 1, 0), min(row + 2, _TILE)):
        for across in range(max(column - 1, 0), min(column + 2, _TILE)):
            if floor[up, across] and sums[up, across] > sums[row, column]:
                return False
    return True
