"""What LiDAR odometry tells loop closure, and its form as the bytes of `lidar/keyframe`."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar import surfels
from tracking_nodes.core.lidar.voxel_map import VoxelFilter, VoxelMap
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.lidar_odometry.result import LidarEstimate
from tracking_nodes.core.lidar_odometry.sweeps import ThinSweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry, Payload

VERSION = 1
"""Of the byte layout."""

_STEP, _TURN = 0.3, 0.6
"""From one keyframe to the next: a share of the median range, or radians."""
_SWEEPS, _WINDOW = 3, 8
"""Sweeps that add to a keyframe, and earlier keyframes that fill in what those do not show."""
_POINTS = 12_000
"""Of those sweeps, for which the local map is asked for a plane."""
_UPRIGHT, _LEVEL, _FEWEST = 3500, 1500, 200
"""Surfels in a keyframe, about 90 kB. The ground would take nine tenths, and tells least."""
_RANGE = 40.0
"""Metres, unless nearly all is further, as from the air. Far surfaces would crowd out the near."""
_ON_PLANE = 0.05
"""Metres. A point further from the local map's surface is of something that moves."""
_APART = 1000.0
"""Metres that keep surfaces of different directions out of each other's voxels."""
_HEAD = np.dtype(
    [
        ("version", "<u4"),
        *((name, "<i8") for name in ("stamp", "run", "resumed", "number")),
        ("query", "?"),
        ("odom_from_base", "<f8", (4, 4)),
        ("unseen", "<f8", 2),
    ]
)


class LidarKeyframe(NamedTuple):
    stamp: int
    run: int
    """Changes when odometry starts afresh."""
    resumed: int
    """The stamp since which `odom` has followed the LiDAR in one local map."""
    number: int
    query: bool
    """A query shows where the robot is, and adds nothing to the map. It has the last number."""
    odom_from_base: Array
    unseen: Array
    """The variances of position and angle that this run has gathered in degenerate sweeps."""
    surfels: Array
    """What has lately been seen, in the robot's frame."""


class KeyframeSelector:
    def __init__(self) -> None:
        self._voxels: VoxelMap | None = None
        self._run = self._resumed = self._told = 0
        self._number = -1
        self._pose: Array = np.eye(4)
        """`odom_from_base` of the last keyframe."""
        self._sweeps: deque[TrackedSweep] = deque(maxlen=_SWEEPS)
        self._window: deque[tuple[Array, Array]] = deque(maxlen=_WINDOW)
        """The last keyframes' own surfels, each after its pose."""
        self._variances, self._unseen = np.zeros(2), np.zeros(2)
        self._for_sweeps = VoxelFilter(_POINTS)
        self._for_upright, self._for_level = VoxelFilter(_UPRIGHT), VoxelFilter(_LEVEL)

    def add(
        self, estimate: LidarEstimate, voxels: VoxelMap, lidar_from_base: Array
    ) -> Payload | None:
        """A keyframe if the robot has moved on, and otherwise one query a second."""
        if not ((tracked := estimate.tracked) and (odometry := estimate.odometry)):
            self._voxels = self._voxels if tracked else None
            return None
        stamp, pose = odometry.stamp, tracked.pose @ lidar_from_base
        if voxels is not self._voxels:
            self._begin(voxels, stamp)
        self._add_unseen(tracked, odometry)
        if not tracked.registration:
            return None
        self._sweeps.append(tracked)
        query = bool(self._window) and not self._has_moved(pose, tracked)
        if query and stamp - self._told < SECOND:
            return None
        own = self._own_surfels(voxels, pose)
        if len(own) < _FEWEST:
            return None
        seen = self._with_window(own, pose)
        if not query:
            self._number, self._pose = self._number + 1, pose
            self._window.append((pose, own))
        self._told = stamp
        head = stamp, self._run, self._resumed, self._number, query
        return Payload(
            stamp, odometry.child, encode(LidarKeyframe(*head, pose, self._unseen, seen))
        )

    def _begin(self, voxels: VoxelMap, stamp: int) -> None:
        """A new local map is a break, unless it only replaces one that has just been begun."""
        if self._window or not self._voxels:
            self._run, self._resumed = self._run or stamp + 1, stamp
        self._voxels = voxels
        self._sweeps.clear()
        self._window.clear()

    def _add_unseen(self, tracked: TrackedSweep, odometry: Odometry) -> None:
        variances = odometry.pose_covariance.diagonal().reshape(2, 3).sum(axis=1)
        if len(tracked.unseen):
            self._unseen = self._unseen + np.maximum(variances - self._variances, 0)
        self._variances = variances

    def _has_moved(self, pose: Array, tracked: TrackedSweep) -> bool:
        step = matrices.to_vector(matrices.inverse(self._pose) @ pose)
        depth = float(np.median(lengths(tracked.sweep.points[_near(tracked.sweep)])))
        return math.hypot(*step[:3]) > _STEP * depth or math.hypot(*step[3:]) > _TURN

    def _own_surfels(self, voxels: VoxelMap, odom_from_base: Array) -> Array:
        """The last sweeps' points, put onto the local map's planes, which are far less noisy."""
        base_from_odom, parts = matrices.inverse(odom_from_base), []
        for tracked in reversed(self._sweeps):
            near = _near(tracked.sweep)
            points, offsets = tracked.sweep.points[near], tracked.sweep.offsets[near]
            parts.append(tracked.path.deskewed(points, offsets, odom_from_base))
        points = np.concatenate(parts)
        points = matrices.apply(odom_from_base, points[self._for_sweeps.choose(points)])
        planes = voxels.planes(points, origin := self._sweeps[-1].pose[:3, 3])
        planes *= np.sign(planes[:, :3] @ origin - planes[:, 3])[:, None]
        normals = planes[:, :3]
        gaps = np.einsum("ij,ij->i", normals, points) - planes[:, 3]
        on = normals.any(axis=1) & (np.abs(gaps) < _ON_PLANE)
        points = matrices.apply(base_from_odom, (points - gaps[:, None] * normals)[on])
        return surfels.surfels_of(points, normals[on] @ odom_from_base[:3, :3])

    def _with_window(self, own: Array, odom_from_base: Array) -> Array:
        """The newest in each voxel and direction, so that a wall does not displace a doorpost."""
        base_from_odom = matrices.inverse(odom_from_base)
        earlier = (surfels.moved(one, base_from_odom @ at) for at, one in reversed(self._window))
        seen = np.concatenate([own, *earlier])
        points, normals = surfels.parts_of(seen)
        ranges, facing = lengths(points), np.abs(normals).argmax(axis=1)
        near, kept = ranges <= ranges[: len(own)].max(), []
        for voxel_filter, kind in ((self._for_upright, facing < 2), (self._for_level, facing == 2)):
            (rows,) = np.nonzero(near & kind)
            kept.append(rows[voxel_filter.choose(points[rows] + _APART * facing[rows, None])])
        return seen[np.concatenate(kept)]


def _near(sweep: ThinSweep) -> Array:
    """Which of its points are within range."""
    ranges = lengths(sweep.points)
    return ranges < max(_RANGE, 2 * np.quantile(ranges[sweep.chosen], 0.1))


def encode(keyframe: LidarKeyframe) -> bytes:
    return np.array((VERSION, *keyframe[:-1]), _HEAD).tobytes() + keyframe.surfels.tobytes()


def decode(data: bytes) -> LidarKeyframe:
    if (version := int.from_bytes(data[:4], "little")) != VERSION:
        raise DataError(
            f"a LiDAR keyframe is of version {version}, not {VERSION}; "
            "run lidar_odometry and loop_closure from the same release"
        )
    count, rest = divmod(len(data) - _HEAD.itemsize, surfels.SURFEL.itemsize)
    if count >= _FEWEST // 2 and not rest:
        _, *head = np.frombuffer(data, _HEAD, 1).copy()[0].item()
        seen = np.frombuffer(data, surfels.SURFEL, offset=_HEAD.itemsize).copy()
        keyframe = LidarKeyframe._make((*head, seen))
        if surfels.are_sound(seen) and all(np.isfinite(one).all() for one in head[-2:]):
            return keyframe
    raise DataError("a LiDAR keyframe is damaged, or was not sent by lidar_odometry")
