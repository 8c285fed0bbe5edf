"""All submaps: when a new one begins, how views carve them, and how repeated ones are merged."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.carving import RangeView
from tracking_nodes.core.dense_map.free_space import Raster
from tracking_nodes.core.dense_map.submap import ActiveSubmap, Submap
from tracking_nodes.core.dense_map.voxels import (
    CONFIRMED,
    VoxelHash,
    at_least,
    copied,
    moved,
    positions,
    selected,
)
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND

DURATION = 2 * SECOND
"""Of a submap. Wheels drift by well under a voxel in that time."""

_UNSETTLED = 4
"""Submaps that wait before they change older ones, so that a loop has time to close first."""
_LAGS = (1, 3, 8, 20)
"""Views ago, that a new voxel is checked against: what stands where there was nothing has moved."""
_REMNANT = 0.25
"""An older submap with under this share of a newer one's voxels left becomes part of it."""


class Submaps:
    def __init__(self, size: float, loaded: Submap | None = None) -> None:
        self._size = size
        self.closed = [loaded] if loaded else []
        """Oldest first."""
        self.map_from_odom = np.eye(4)
        """For the active submap."""
        self._active: ActiveSubmap | None = None
        self._history: deque[RangeView] = deque(maxlen=max(_LAGS))
        self._follows_on = False
        """Whether odometry joins the active submap to the last closed one."""

    @property
    def voxel_count(self) -> int:
        active = len(self._active.hash.voxels) if self._active else 0
        return active + sum(len(one.voxels) for one in self.closed)

    def snapshot(self) -> list[Submap]:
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
        if self._active and stamp - self._active.began >= DURATION:
            self._close()
        if not self._active:
            place = view.odom_from_sensor[:3, 3]
            self._active = ActiveSubmap(stamp, odom_from_level, place, self._size)
        active = self._active
        view.carve(active.hash.voxels, active.odom_from_submap)
        if self._follows_on:
            last = self.closed[-1]
            self.closed[-1] = last.carved((view,), last.odom_from_submap)
        new = active.add(stamp, view, *surface, free)
        for lag in _LAGS:
            if lag <= len(self._history):
                self._history[-lag].carve(new, active.odom_from_submap)
        self._history.append(view)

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
                self.closed[index] = replace(one, voxels=voxels, free=Raster.of([], self._size))

    def finish(self) -> None:
        self.interrupt()
        self._settle(waiting=0)

    def _close(self) -> None:
        if self._active:
            self.closed.append(self._active.frozen(self.map_from_odom))
            self._active, self._follows_on = None, True
            self._settle(_UNSETTLED)

    def _settle(self, waiting: int) -> None:
        while len(due := [i for i, one in enumerate(self.closed) if one.views]) > waiting:
            self.closed[: due[0] + 1] = self._merged(self.closed[: due[0]], self.closed[due[0]])

    def _merged(self, older: list[Submap], new: Submap) -> list[Submap]:
        """`new` carves the older submaps, and takes over the voxels that it shares with them."""
        shared = VoxelHash(self._size, len(new.voxels))
        shared.merge(at_least(new.voxels, 1), create=True)
        new_from_map, odom_from_map = map(matrices.inverse, (new.pose, new.map_from_odom))
        kept, remnants, centre = [], [], new.pose[:3, 3]
        for one in older:
            pose = one.pose
            if math.dist(pose[:3, 3], centre) > one.radius + max(new.radius, self._size):
                kept.append(one)
                continue
            voxels = at_least(one.carved(new.views, odom_from_map @ pose).voxels, 1)
            taken = shared.merge(moved(voxels, new_from_map @ pose), create=False)
            one = replace(one, voxels=selected(voxels, ~taken))
            small = len(one.voxels) <= _REMNANT * len(new.voxels) and one.stamp is not None
            (remnants if small and (taken.any() or not len(voxels)) else kept).append(one)
        new = replace(new, voxels=at_least(shared.voxels, CONFIRMED), views=())
        for one in remnants:
            new = new.absorbing(one)
        return [*kept, new]
