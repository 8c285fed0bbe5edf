"""A sweep thinned for the map and for ICP, and the LiDAR's path while it was measured."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.deskew import deskew_by_poses
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.lidar.voxel_map import VoxelFilter
from tracking_nodes.core.stamps import SECOND, nanoseconds

_LOOKED_AT, _MAPPED, _REGISTERED, _EXTRA = 50_000, 20_000, 2_000, 3_000
"""Points of one sweep. More cost time, and gain no accuracy."""
_FARTHEST = 200.0
"""Metres."""
_GOLDEN = (5**0.5 - 1) / 2


class ThinSweep(NamedTuple):
    stamp: int
    points: Array
    """(n, 3) float32 as measured, for the map."""
    times: Array
    """(n,) float32 seconds after the stamp. They are zero if unknown."""
    chosen: Array
    """The indices of the points for ICP."""
    spacing: float
    """Metres between the points for the map, where the sweep had more."""
    half: float
    """Half the seconds that the points and the stamp span."""
    middle: int
    """The stamp of the middle of that span."""

    @property
    def offsets(self) -> Array:
        """Of the points' times from the middle."""
        return self.times - np.float32((self.middle - self.stamp) / SECOND)

    def denser(self) -> "ThinSweep":
        """With more points for ICP, most of them on small things near the sensor."""
        extra = _spread(len(self.points), _EXTRA)
        return self._replace(chosen=np.union1d(self.chosen, extra))


class Thinner:
    def __init__(self, min_range: float) -> None:
        self._min_range = min_range
        self._for_map, self._for_icp = VoxelFilter(_MAPPED), VoxelFilter(_REGISTERED)

    def thin(self, sweep: Sweep, stamp: int) -> ThinSweep:
        picked = _spread(len(sweep.points), _LOOKED_AT)
        points = sweep.points.take(picked, axis=0)
        squares = np.einsum("ij,ij->i", points, points)
        (kept,) = np.nonzero((squares > self._min_range**2) & (squares < _FARTHEST**2))
        kept = kept[self._for_map.choose(points.take(kept, axis=0))]
        points = points.take(kept, axis=0)
        times = (
            np.zeros(len(kept), np.float32) if sweep.times is None else sweep.times[picked[kept]]
        )
        first, last = float(times.min(initial=0)), float(times.max(initial=0))
        middle = stamp + nanoseconds((first + last) / 2)
        chosen = self._for_icp.choose(points)
        return ThinSweep(
            stamp, points, times, chosen, self._for_map.size, (last - first) / 2, middle
        )


class SweepPath(NamedTuple):
    poses: Array
    """(odd, 4, 4) `map_from_lidar`, evenly from `-half` to `half` seconds about the middle."""
    half: float

    def deskewed(self, points: Array, offsets: Array, map_from_frame: Array) -> Array:
        """The points (float32) in another frame, each by the pose at its offset from the middle."""
        poses = matrices.inverse(map_from_frame) @ self.poses
        return deskew_by_poses(points, offsets, -self.half, self.half, poses)

    def corrected(self, correction: Array) -> "SweepPath":
        """By a correction from ICP."""
        offsets = np.linspace(-self.half, self.half, len(self.poses))
        moves = correction[:6] + offsets[:, None] * correction[6:12]
        moves[:, 3:] += offsets[:, None] ** 2 / 2 * correction[12:]
        turns = np.array([matrices.from_vector(move)[:3, :3] for move in moves])
        poses = matrices.rigid(turns @ self.poses[:, :3, :3], self.poses[:, :3, 3] + moves[:, :3])
        return SweepPath(poses, self.half)

    def at(self, offset: float) -> Array:
        place = (offset / (self.half or 1.0) + 1) / 2 * (len(self.poses) - 1)
        before = min(max(int(place), 0), len(self.poses) - 2)
        early, late = map(Pose.from_matrix, self.poses[before : before + 2])
        return early.towards(late, place - before).matrix


def _spread(count: int, most: int) -> Array:
    """Indices below `count`. An even stride would take the same few beams from every column."""
    return np.arange(count) if count <= most else (_places(most) * count).astype(int)


@cache
def _places(count: int) -> Array:
    steps = np.arange(count)
    return (steps + steps * _GOLDEN % 1) / count
