"""Where odometry's poses lie in the map, now and after any later correction."""

import bisect
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.loop_closure.global_map import GlobalMap


class Fix(NamedTuple):
    """One moment's pose, both in `odom` and relative to a keyframe."""

    stamp: int
    resumed: int
    """As in `Keyframe`."""
    odom_from_base: Array
    keyframe: int
    keyframe_from_base: Array
    ratio: float
    """The unit of `odom` in the keyframe's."""

    def locate(self, global_map: GlobalMap, odom_from_base: Array) -> Array:
        """`map_from_base` for a pose of about that time."""
        since = matrices.inverse(self.odom_from_base) @ odom_from_base
        keyframe_from_base = self.keyframe_from_base @ matrices.scaled(since, self.ratio)
        return global_map.keyframes[self.keyframe].locate(keyframe_from_base)


def in_map(
    odometry: Trajectory,
    fixes: Sequence[Fix],
    global_map: GlobalMap,
    unlocated: Container[int] = (),
) -> Trajectory:
    """Each pose, blended between the fixes on either side unless tracking broke off between.

    At the stamps `unlocated` the earlier fix had been withdrawn, so only a later one counts.
    """
    fixes = sorted(fixes, key=lambda fix: fix.stamp)
    times, stamps, poses = [fix.stamp for fix in fixes], [], []
    for stamp, pose in zip(odometry.stamps.tolist(), odometry.poses, strict=True):
        index = bisect.bisect_right(times, stamp)
        before = (
            fixes[index - 1]
            if index and (stamp not in unlocated or times[index - 1] == stamp)
            else None
        )
        after = fixes[index] if index < len(fixes) and fixes[index].resumed <= stamp else None
        if before and after and after.resumed <= before.stamp:
            one, other = (Pose.from_matrix(fix.locate(global_map, pose)) for fix in (before, after))
            share = (stamp - before.stamp) / (after.stamp - before.stamp)
            poses.append(one.towards(other, share).matrix)
        elif fix := after or before:
            poses.append(fix.locate(global_map, pose))
        else:
            continue
        stamps.append(stamp)
    return Trajectory(np.array(stamps, np.int64), np.array(poses).reshape(-1, 4, 4))
