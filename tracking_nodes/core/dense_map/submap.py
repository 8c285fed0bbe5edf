"""A rigid piece of the map, made in so short a time that odometry hardly drifted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.carving import carve
from tracking_nodes.core.dense_map.free_space import PackedRaster, Raster
from tracking_nodes.core.dense_map.voxels import VoxelHash, at_least, copied, distances, moved
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.range_view import RangeView
from tracking_nodes.core.stamps import SECOND

_DURATION = 2 * SECOND
"""Of a submap. Wheels drift by well under a voxel in that time, unless they turn."""
_SWEPT = 160
"""Voxels of arc that the end of the sensor's reach may turn through. Wheels misjudge a turn by
about 1%."""
_CARVING_VIEWS = 3
"""Of a submap, that carve the older ones. Two that agree clear any voxel."""


@dataclass(frozen=True, eq=False)
class Submap:
    """Once in a snapshot it is never changed, so a thread can draw it while mapping goes on."""

    stamp: int | None
    """Of its middle. None for a loaded map, which stays where it is."""
    odom_from_submap: Array
    map_from_odom: Array
    voxels: Array
    free: PackedRaster
    radius: float
    """Round its origin, which holds all its voxels."""
    views: tuple[RangeView, ...] = ()
    """Kept until it has carved the older submaps."""

    @property
    def pose(self) -> Array:
        """`map_from_submap`"""
        return self.map_from_odom @ self.odom_from_submap

    def carved(self, views: tuple[RangeView, ...], odom_from_submap: Array) -> "Submap":
        """With the scores that these views leave its voxels."""
        voxels = copied(self.voxels)
        for view in views:
            carve(view, voxels, odom_from_submap)
        return replace(self, voxels=voxels)

    def absorbing(self, other: "Submap") -> "Submap":
        pose = matrices.inverse(self.pose) @ other.pose
        voxels = np.concatenate([self.voxels, moved(other.voxels, pose)])
        free = self.free.unpacked().joined(other.free.unpacked(), pose).packed()
        return replace(self, voxels=voxels, free=free, radius=radius_of(voxels))


class ActiveSubmap:
    """The one that views are added to."""

    def __init__(
        self, stamp: int, odom_from_level: Array, place: Array, size: float, capacity: int
    ) -> None:
        """`place` is the sensor's in `odom`. All submaps' voxels line up, until a loop closes."""
        self._began = self._ended = stamp
        self._size = size
        origin = np.round(place @ odom_from_level[:3, :3] / size) * size
        self.odom_from_submap = odom_from_level @ matrices.rigid(np.eye(3), origin)
        self.hash = VoxelHash(size, capacity)
        self._polygons: list[Array] = []
        self._views: list[RangeView] = []

    def is_complete(self, stamp: int, view: RangeView) -> bool:
        """Whether this view belongs in the next one."""
        axes = (one.fixed_from_sensor[:3, :3] for one in (self._views[0], view))
        arc = math.acos(min(max((np.vdot(*axes) - 1) / 2, -1), 1)) * view.model.reach
        return bool(stamp - self._began >= _DURATION or arc > _SWEPT * self._size)

    def add(
        self,
        stamp: int,
        view: RangeView,
        points: Array,
        heights: Array,
        colours: Array,
        free: Array,
    ) -> Array:
        """Points and the polygon `free` are from the sensor. Returns the new voxels."""
        axes, origin = self.odom_from_submap[:3, :3], self.odom_from_submap[:3, 3]
        sensor = (view.fixed_from_sensor[:3, 3] - origin) @ axes
        self._ended = stamp
        self._polygons.append(free + sensor[:2])
        self._views.append(view)
        return self.hash.add_view(points, heights, colours, sensor)

    def frozen(self, map_from_odom: Array) -> Submap:
        voxels, count = at_least(self.hash.voxels, 1), len(self._views)
        kept = {(2 * one + 1) * count // (2 * _CARVING_VIEWS) for one in range(_CARVING_VIEWS)}
        return Submap(
            (self._began + self._ended) // 2,
            self.odom_from_submap,
            map_from_odom,
            voxels,
            Raster.of(self._polygons, self._size).packed(),
            radius_of(voxels),
            tuple(self._views[index] for index in sorted(kept)),
        )


def radius_of(voxels: Array) -> float:
    return float(distances(voxels).max(initial=0))
