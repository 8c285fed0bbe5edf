"""Moves the submaps with the keyframes of `loop_closure`.

Its path says where the robot was in the map at each keyframe. With odometry's pose at the same
stamp, that gives `map_from_odom` as it should have been then.
"""

import bisect
import math
from array import array
from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.submap import Submap
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Path

_NEAR = 3 * SECOND
"""A keyframe speaks for a submap within this time of it."""
_STILL = 1e-3
"""Metres and radians, within which the robot has not moved."""
_COMPARED, _LEAST_STEP, _SCALE = 20, 0.05, 1.25
"""Keyframes, the least metres between two, and the most that the path's scale may be off."""
_AHEAD = 30 * SECOND
"""A path that runs so far ahead of the sensor is a loaded map's, from another run."""


class Corrections:
    def __init__(self) -> None:
        self._stamps, self._poses = array("q"), array("d")
        """Odometry so far, at 64 bytes a pose."""
        self._rest: Pose | None = None
        self._resting = False
        self._last: Path | None = None
        self._foreign = np.zeros(0, np.int64)

    def record(self, stamp: int, odom_from_base: Pose) -> None:
        """A standstill takes two entries, however long it lasts."""
        rest = self._rest
        near = rest and math.dist(rest.translation, odom_from_base.translation) < _STILL
        still = bool(rest and near and rest.distance(odom_from_base)[1] < _STILL)
        if self._stamps and stamp <= self._stamps[-1]:
            return
        if still and self._resting:
            self._stamps[-1] = stamp
            return
        self._resting, self._rest = still, self._rest if still else odom_from_base
        self._stamps.append(stamp)
        self._poses.extend((*odom_from_base.translation, *odom_from_base.rotation))

    def apply(self, path: Path, frame: str, submaps: list[Submap]) -> list[Submap]:
        """A submap without keyframes of its time, as on a known route, moves with the nearest."""
        if not (len(path.stamps) and self._stamps):
            return submaps
        if path.frame != frame:
            raise DataError(f"it is in {path.frame!r}, not in {frame!r}")
        if not np.isfinite(path.poses).all():
            raise DataError("it holds NaN or infinity")
        if path.stamps.max() > self._stamps[-1] + _AHEAD and not self._last:
            self._foreign = path.stamps
        driven = (path.stamps >= self._stamps[0]) & (path.stamps <= self._stamps[-1])
        (own,) = np.nonzero(driven & ~np.isin(path.stamps, self._foreign))
        own = own[np.argsort(path.stamps[own])]
        stamps, poses = path.stamps[own], path.poses[own]
        self._require_metres(stamps[-_COMPARED:], poses[-_COMPARED:])
        places, changes = self._changes(path)
        corrected = []
        for one in submaps:
            pose = None if one.stamp is None else self._at(one.stamp, stamps, poses)
            if pose is None and one.stamp is not None and len(places):
                nearest = np.linalg.norm(places - one.pose[:3, 3], axis=1).argmin()
                pose = changes[nearest] @ one.map_from_odom
            corrected.append(one if pose is None else replace(one, map_from_odom=pose))
        self._last = path
        return corrected

    def _require_metres(self, stamps: Array, poses: Array) -> None:
        """A single camera's map has a unit of its own."""
        driven = np.array([self._odometry(int(one)).translation for one in stamps]).reshape(-1, 3)
        ours, theirs = (
            np.linalg.norm(np.diff(places, axis=0), axis=1) for places in (driven, poses[:, :3, 3])
        )
        ratios = theirs[ours > _LEAST_STEP] / ours[ours > _LEAST_STEP]
        if len(ratios) > 2 and not 1 / _SCALE < (ratio := np.median(ratios)) < _SCALE:
            raise DataError(f"its steps are {ratio:.2g} times odometry's, so it has another scale")

    def _changes(self, path: Path) -> tuple[Array, Array]:
        """Where the keyframes of the last path were, and how they have moved since."""
        last = self._last or path
        _, before, after = np.intersect1d(last.stamps, path.stamps, return_indices=True)
        return last.poses[before, :3, 3], path.poses[after] @ matrices.inverse(last.poses[before])

    def _at(self, stamp: int, stamps: Array, poses: Array) -> Array | None:
        """`map_from_odom`, from the keyframes on either side of a stamp."""
        after, base = int(np.searchsorted(stamps, stamp)), self._odometry(stamp)
        near = [i for i in (after - 1, after) if 0 <= i < len(stamps)]
        near = [i for i in near if abs(stamps[i] - stamp) < _NEAR]
        if not near:
            return None
        ends = [
            Pose.from_matrix(poses[i]) @ self._odometry(int(stamps[i])).inverse() @ base
            for i in near
        ]
        share = (stamp - stamps[near[0]]) / max(stamps[near[-1]] - stamps[near[0]], 1)
        return (ends[0].towards(ends[-1], share if len(near) > 1 else 0) @ base.inverse()).matrix

    def _odometry(self, stamp: int) -> Pose:
        after = min(bisect.bisect_left(self._stamps, stamp), len(self._stamps) - 1)
        before = max(after - 1, 0)
        first, second = (
            Pose.from_quaternion(self._poses[7 * i : 7 * i + 3], self._poses[7 * i + 3 : 7 * i + 7])
            for i in (before, after)
        )
        span = max(self._stamps[after] - self._stamps[before], 1)
        return first.towards(second, min(max((stamp - self._stamps[before]) / span, 0), 1))
