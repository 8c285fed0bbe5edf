"""Continuous-time registration, for a LiDAR that is shaken and has no gyro.

Each sweep on its own can be bent to fit a bent map, and the first sweep's skew does bend the map.
A path that has to run on smoothly from one sweep into the next cannot.
"""

import math
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.voxel_map import VoxelMap
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.lidar_odometry.spline_path import SplinePath
from tracking_nodes.core.stamps import SECOND

_SHAKEN, _CALMING = 0.3, 0.9
"""rad/s of change from one sweep to the next, and the share of it that the next one remembers."""
_ADJUSTED = (2, 4)
"""With so many sweeps in a new map, all of them are adjusted together."""
_PAUSE = 0.15
"""Seconds between two sweeps, beyond which one says nothing of the other's path."""
_GROWTH = ((0.0, 2.0), (0.25, 6.0), (0.5, 6.0), (0.75, 6.0), (1.0, 6.0), (1.0, 2.0))
"""For each round: the share of the new sweep that takes part, and the kernel's width in sigmas.
A hand's turn cannot be foreseen to the end of a sweep, but it can for a quarter of one."""
_STALE = 0.5
"""Sweeps before the newest point, from which planes are not looked up again."""
_WIDTHS = (16.0, 16.0, 8.0, 8.0, 4.0, 4.0, 2.0, 2.0)
"""Sigmas: the kernel's width in each round of an adjustment."""
_SPACING = 0.4
"""Metres between the points of an adjustment, which are too few for smaller voxels."""
_ON_PLANE = 0.04
"""Metres."""
_AS_GOOD = 0.95
"""A fit is kept if it leaves this share of as many points on planes as there were."""


class ContinuousTime:
    def __init__(self) -> None:
        self._shake = 0.0
        self._young: list[TrackedSweep] = []
        """All the sweeps of a map that may yet be adjusted."""

    @property
    def provisional(self) -> bool:
        """Whether the map is about to be replaced."""
        return bool(self._young) and self._shake > _SHAKEN

    def begin(self, seed: TrackedSweep) -> None:
        self._young = [seed]

    def refine(
        self, last: TrackedSweep, tracked: TrackedSweep, voxels: VoxelMap
    ) -> list[TrackedSweep]:
        """`tracked`, or a better fit of it. Any sweeps before it are to replace the map."""
        change = math.dist(last.motion.twist[3:], tracked.motion.twist[3:])
        self._shake = max(_CALMING * self._shake, change)
        young, self._young = self._young, []
        if tracked.gyro or len(tracked.unseen) or not _follows(last, tracked):
            return [tracked]
        if not young:
            return [_extended(last, tracked, voxels) if self._shake > _SHAKEN else tracked]
        young.append(tracked)
        due = self._shake > _SHAKEN and len(young) in _ADJUSTED
        adjusted = _adjusted(young) if due else None
        self._young = (adjusted or young) if len(young) < _ADJUSTED[-1] else []
        return adjusted or [tracked]


def _follows(last: TrackedSweep, tracked: TrackedSweep) -> bool:
    halves = last.sweep.half, tracked.sweep.half
    apart = (tracked.sweep.middle - last.sweep.middle) / SECOND
    return all(halves) and 0 < apart < sum(halves) + _PAUSE


def _extended(last: TrackedSweep, tracked: TrackedSweep, voxels: VoxelMap) -> TrackedSweep:
    """The last sweep's path grows into the new one, piece by piece."""
    path, origin = SplinePath((last, tracked)), tracked.motion.pose[:3, 3]
    shares, planes = path.progress - 1, np.zeros((len(path.progress), 5))
    for share, width in _GROWTH:
        points = path.points()
        fresh = (shares <= share) & (shares > (share - _STALE if share else -np.inf))
        planes[fresh] = voxels.planes(points[fresh], origin)
        path.step(points, planes, width)
    grown = path.sweeps()[-1]
    better = _on_planes([grown], voxels) >= _AS_GOOD * _on_planes([tracked], voxels)
    return grown if better else tracked


def _adjusted(window: Sequence[TrackedSweep]) -> list[TrackedSweep] | None:
    """Makes the surfaces that they share flat. The first pose has been sent, and stays."""
    path, origin = SplinePath(window), window[-1].motion.pose[:3, 3]
    for width in _WIDTHS:
        points = path.points()
        path.step(points, _map_of(points, origin).planes(points, origin), width, loose=True)
    sweeps = path.sweeps()
    if _on_planes(sweeps) < _AS_GOOD * _on_planes(window):
        return None
    back = window[0].pose @ matrices.inverse(sweeps[0].pose)
    return [one.along(one.path._replace(poses=back @ one.path.poses)) for one in sweeps]


def _map_of(points: Array, origin: Array) -> VoxelMap:
    voxels = VoxelMap(1 << 16)
    voxels.add(points, origin, _SPACING)
    return voxels


def _on_planes(window: Sequence[TrackedSweep], voxels: VoxelMap | None = None) -> int:
    """How many of their points lie on the map's planes, or else on their own."""
    points = np.concatenate([one.in_map(one.sweep.chosen) for one in window])
    origin = window[-1].motion.pose[:3, 3]
    planes = (voxels or _map_of(points, origin)).planes(points, origin)
    gaps = np.abs(np.einsum("ij,ij->i", planes[:, :3], points) - planes[:, 3])
    return int((planes[:, :3].any(axis=1) & (gaps < _ON_PLANE)).sum())
