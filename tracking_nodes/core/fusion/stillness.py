"""Tells real motion from that of a changing view, and from the drift of odometry."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.fusion.measurements import Measurement
from tracking_nodes.core.fusion.track import CREEP, ObjectTrack

_SIDE = 1024
"""Cells across a grid that wraps round, so that it need not follow the robot."""
_LOOK_BACK, _INTERVAL = 0.65, 0.09
"""Seconds of past grids, and between them. A longer history shows slower motion, but later."""
_OLDER_GRIDS = 4
"""Grids kept beyond `_LOOK_BACK`, that far apart, to recognise a wall that was just occluded."""
_MOTION_MARGIN = 0.08
"""Share of an outline by which moving must fit better than standing. Less gives false movers."""
_FASTEST_DRIFT, _MIN_DRIFT_TRACKS = 0.6, 12
"""Odometry's drift is fitted to tracks under this many m/s; too few could be real movers."""


class Stillness:
    """Remembers where anything stood, whichever segment or track that was."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, Array]] = deque()
        self._older: deque[tuple[float, Array]] = deque(maxlen=_OLDER_GRIDS)
        self._now = 0.0

    def check(
        self,
        scanned: Sequence[tuple[ObjectTrack, Measurement]],
        obstacles: Array,
        seconds: float,
        cell: float,
    ) -> None:
        """Zeroes the velocity of each track whose outline fits past grids no better with it."""
        self._now += seconds
        while len(self._past) > 1 and self._now - self._past[0][0] > _LOOK_BACK:
            oldest = self._past.popleft()
            if not self._older or oldest[0] - self._older[-1][0] > _LOOK_BACK:
                self._older.append(oldest)
        states = np.array([track.filter.x for track, _ in scanned]).reshape(-1, 4)
        drifts = _drift(states, np.array([track.hits > 5 for track, _ in scanned], bool))
        for (track, measurement), drift in zip(scanned, drifts.tolist(), strict=True):
            track.drift = drift
            if track.speed > CREEP and self._past:
                ago, grid = self._then(track.age)
                vx, vy = track.filter.x[2:].tolist()
                moved = _support(grid, measurement.outline, vx * ago, vy * ago, cell)
                # A stretch of wall between two moving shadows was itself in shadow a moment ago.
                older = self._older if track.is_flat else ()
                stayed = max(
                    _support(past, measurement.outline, drift[0] * lag, drift[1] * lag, cell)
                    for lag, past in [(ago, grid), *((self._now - t, one) for t, one in older)]
                )
                track.judge(moved > stayed + _MOTION_MARGIN, seconds)
            else:
                track.rest()
        if not self._past or self._now - self._past[-1][0] >= _INTERVAL:
            self._past.append(
                (self._now, _paint(np.zeros((_SIDE, _SIDE), np.uint8), obstacles, cell))
            )

    def forget(self) -> None:
        self._past.clear()
        self._older.clear()

    def _then(self, age: float) -> tuple[float, Array]:
        """The oldest grid of the track's own lifetime, and how long ago that was."""
        time, grid = next(
            (one for one in self._past if self._now - one[0] <= age + 1e-6), self._past[-1]
        )
        return self._now - time, grid


def _drift(states: Array, settled: Array) -> Array:
    """At each of x, y, vx, vy: the slow shift and turn that most settled tracks have in common."""
    slow = settled & (np.hypot(states[:, 2], states[:, 3]) < _FASTEST_DRIFT)
    if slow.sum() < max(_MIN_DRIFT_TRACKS, 0.5 * settled.sum()):
        return np.zeros((len(states), 2))
    x, y = (states[:, :2] - states[slow, :2].mean(axis=0)).T
    model = np.zeros((len(states), 2, 3))
    model[:, 0, 0], model[:, 1, 1], model[:, 0, 2], model[:, 1, 2] = 1, 1, -y, x
    rows, seen = model[slow].reshape(-1, 3), states[slow, 2:].ravel()
    weights = np.ones(len(seen))
    for _ in range(4):
        weighted = rows.T * weights
        twist = np.linalg.solve(weighted @ rows + 1e-6 * np.eye(3), weighted @ seen)
        weights = 1 / (1 + ((seen - rows @ twist) / 0.08) ** 2)
    return model @ twist


@kernel
def _paint(grid: Array, places: Array, cell: float) -> Array:
    for i in range(len(places)):
        u, v = places[i, 0] / cell, places[i, 1] / cell
        for row in range(math.floor(v) - 1, math.floor(v) + 3):
            for column in range(math.floor(u) - 1, math.floor(u) + 3):
                closeness = int(255 * max(1 - ((column - u) ** 2 + (row - v) ** 2) / 5, 0.0))
                grid[row % _SIDE, column % _SIDE] = max(
                    grid[row % _SIDE, column % _SIDE], closeness
                )
    return grid


@kernel
def _support(grid: Array, outline: Array, dx: float, dy: float, cell: float) -> float:
    """From 0 to 1: how much of the outline, moved back by dx and dy, lies on what stood there."""
    total, weight = 0.0, 0.0
    for i in range(len(outline)):
        column, row = round((outline[i, 0] - dx) / cell), round((outline[i, 1] - dy) / cell)
        total += outline[i, 2] * grid[row % _SIDE, column % _SIDE]
        weight += outline[i, 2]
    return total / weight / 255
