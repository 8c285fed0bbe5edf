"""All submaps: when a new one begins, how views carve them, and how repeated ones are merged."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.carving import carve
from tracking_nodes.core.dense_map.free_space import Raster
from tracking_nodes.core.dense_map.submap import ActiveSubmap, Submap
from tracking_nodes.core.dense_map.voxels import (
    CONFIRMED,
    VoxelHash,
    at_least,
    copied,
    distances,
    moved,
    positions,
    selected,
)
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.range_view import RangeView
from tracking_nodes.core.stamps import SECOND

_UNSETTLED = 8 * SECOND
"""That a submap waits before it changes older ones, so that its pose is corrected first."""
_LAGS = (1, 3, 8, 20)
"""Views ago, that a new voxel is checked against: what stands where there was nothing has moved."""
_MEMORY = 4 * SECOND
"""The oldest of those views. A thing that was put down is drawn soon after this time."""
_REMNANT = 0.25
"""An older submap with under this share of a newer one's voxels left becomes part of it."""
_SAME_PLACE = 1.5
"""Metres between submaps, within which the newer replaces the older."""


class Submaps:
    def __init__(self, size: float, loaded: Submap | None = None) -> None:
        self._size = size
        self.closed = [loaded] if loaded else []
        """Oldest first."""
        self.map_from_odom = np.eye(4)
        """For the active submap."""
        self._active: ActiveSubmap | None = None
        self._history: deque[tuple[int, RangeView]] = deque(maxlen=max(_LAGS))
        self._follows_on = False
        """Whether odometry joins the active submap to the last closed one."""
        self._lent = False
        """Whether a snapshot may hold the voxels of the last closed one."""

    @property
    def voxel_count(self) -> int:
        active = len(self._active.hash.voxels) if self._active else 0
        return active + sum(len(one.voxels) for one in self.closed)

    def snapshot(self) -> list[Submap]:
        self._lent = True
        return self.closed + ([self._active.frozen(self.map_from_odom)] if self._active else [])

    def add(
        self,
        stamp: int,
        view: RangeView,
        odom_from_level: Array,
        surface: tuple[Array, Array, Array],
        free: Array,
    ) -> None:
        """`surface` holds points along level axes from the sensor, their heights and colours."""
        if self._active and self._active.is_complete(stamp, view):
            self._close()
        self._settle(until=stamp - _UNSETTLED)
        if not self._active:
            place = view.fixed_from_sensor[:3, 3]
            # It will hold about as much as the last, and growing a hash means filling it again.
            room = len(surface[0]) + (
                3 * len(self.closed[-1].voxels) // 2 if self._follows_on else 0
            )
            self._active = ActiveSubmap(stamp, odom_from_level, place, self._size, room)
        active = self._active
        carve(view, active.hash.voxels, active.odom_from_submap)
        if self._follows_on:
            self._carve_last(view)
        new = active.add(stamp, view, *surface, free)
        for lag in _LAGS:
            if lag <= len(self._history) and stamp - self._history[-lag][0] <= _MEMORY:
                carve(self._history[-lag][1], new, active.odom_from_submap)
        self._history.append((stamp, view))

    def interrupt(self) -> None:
        """After this, odometry may have missed some motion."""
        self._close()
        self._history.clear()
        self._follows_on = False

    def relevel(self, plane: Array) -> None:
        """What passed for the floor was not. Heights are now above this plane of `odom`."""
        self._close()
        for index, one in enumerate(self.closed):
            if one.stamp is not None:
                voxels, local = copied(one.voxels), plane @ one.odom_from_submap
                voxels["height"] = positions(voxels) @ local[:3] + local[3]
                self.closed[index] = replace(
                    one, voxels=voxels, free=Raster.of([], self._size).packed()
                )

    def finish(self) -> None:
        self.interrupt()
        self._settle(until=math.inf)

    def _carve_last(self, view: RangeView) -> None:
        """Its voxels are copied only if a snapshot holds them."""
        last = self.closed[-1]
        if self._lent:
            last = self.closed[-1] = replace(last, voxels=copied(last.voxels))
            self._lent = False
        carve(view, last.voxels, last.odom_from_submap)

    def _close(self) -> None:
        if self._active:
            self.closed.append(self._active.frozen(self.map_from_odom))
            self._active, self._follows_on = None, True

    def _settle(self, until: float) -> None:
        for one in [one for one in self.closed if one.views and (one.stamp or 0) < until]:
            index = self.closed.index(one)
            self.closed[: index + 1] = self._merged(self.closed[:index], one)

    def _merged(self, older: list[Submap], new: Submap) -> list[Submap]:
        """`new` carves the older submaps, and a voxel that it shares with one is kept only once.

        Their voxels that are still not confirmed are dropped.
        """
        shared = VoxelHash(self._size, len(new.voxels))
        shared.merge(at_least(new.voxels, 1), create=True)
        new_from_map, odom_from_map = map(matrices.inverse, (new.pose, new.map_from_odom))
        kept: list[Submap] = []
        remnants: list[Submap] = []
        for one in older:
            distance = math.dist(one.pose[:3, 3], new.pose[:3, 3])
            if distance > one.radius + new.radius:
                kept.append(one)
                continue
            voxels = at_least(one.carved(new.views, odom_from_map @ one.pose).voxels, 1)
            one = replace(one, voxels=_divided(voxels, shared, new_from_map @ one.pose))
            small = len(one.voxels) <= _REMNANT * len(new.voxels) and one.stamp is not None
            (remnants if small and distance < _SAME_PLACE else kept).append(one)
        new = replace(new, voxels=at_least(shared.voxels, 1), views=())
        for one in remnants:
            new = new.absorbing(one)
        return [*kept, new]


def _divided(old: Array, new: VoxelHash, new_from_old: Array) -> Array:
    """What is left of `old`. A shared voxel goes to the nearer submap, whose turn moves it less."""
    in_new = moved(old, new_from_old)
    confirmed = old["score"] >= CONFIRMED
    stays = confirmed & (distances(old) + _SAME_PLACE < distances(in_new))
    given = np.zeros(len(old), bool)
    given[~stays] = new.merge(selected(in_new, ~stays), create=False)
    new.clear(selected(in_new, stays))
    return selected(old, confirmed & ~given)
