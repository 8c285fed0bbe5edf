"""Joins a new pose graph to an old one, with loops wherever they show the same place."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.laser_slam.floor_graph import FloorGraph, Uncertainty, Ways
from tracking_nodes.core.laser_slam.loops import LaserLoop, LoopFinder, best_fit
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.scan_odometry import WINDOW
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.laser_slam.views import ScanView

_GIVEN = Uncertainty((0.1, 0.05), np.zeros(2), 0.1)
"""Of the place that a localiser or a search has given."""
_EXACT = Uncertainty((0.0, 0.0), np.zeros(2), 0.0)
_FIRM = np.eye(3) * 1e6
"""Stands for a keyframe's information, which is not kept. Each loop's own is still tested."""


class Joined(NamedTuple):
    graph: FloorGraph
    """It has yet to be optimised."""
    homes: list[tuple[int, Planar]]
    """For each new keyframe: the keyframe of `graph` that stands for it, and its pose from that."""
    serial: int
    """What has been added to the new keyframes' serials."""

    def carry(self, fix: LaserFix) -> LaserFix:
        """From the new graph to the joined one."""
        keyframe, step = self.homes[fix.keyframe]
        step @= fix.keyframe_from_base
        return LaserFix(self.graph.pose(keyframe) @ step, keyframe, step, drift=fix.drift)


def join(old: FloorGraph, new: FloorGraph, seed: int, old_from_new: Planar) -> Joined:
    """`old_from_new` holds near the new keyframe `seed`. Neither graph is changed."""
    serial, count = int(old.serials.max()) + 2 * WINDOW, len(new.keyframes)
    onward, back = (
        list(_walk(old, new, order, old_from_new, serial))
        for order in (range(seed, count), range(seed, -1, -1))
    )
    poses, loops = zip(*back[:0:-1], *onward, strict=True)
    graph = old.copy()
    if all(map(old.is_crowded, poses, map(best_fit, loops), repeat(len(old.keyframes)))):
        homes = [_nearest(old, pose)[:2] for pose in poses]
    else:
        homes = [
            (graph.add(replace(one, serial=one.serial + serial), pose), Planar())
            for one, pose in zip(new.keyframes, poses, strict=True)
        ]
        within = new.constraints.copy()
        for end in ("first", "second"):
            within[end] += len(old.keyframes)
        graph.constraints = np.concatenate([graph.constraints, within])
        for at, found in enumerate(loops):
            found = found or ([_nearest(old, poses[at])] if at == seed and not any(loops) else [])
            for first, step, uncertainty, *_ in {loop.keyframe: loop for loop in found}.values():
                graph.constraint(first, homes[at][0], step, uncertainty, loop=True)
    for keyframe, keyframe_from_base, scan in new.views:
        home, step = homes[keyframe]
        graph.views.append(ScanView(home, step @ keyframe_from_base, scan))
    return Joined(graph, homes, serial)


def _walk(
    old: FloorGraph, new: FloorGraph, order: range, old_from_new: Planar, serial: int
) -> Iterator[tuple[Planar, list[LaserLoop]]]:
    """Each keyframe's pose in `old` and its loops, as if a robot drove along them in this order."""
    finder, recent = LoopFinder(old), deque[TrackedScan](maxlen=WINDOW)
    anchor, tied = _nearest(old, old_from_new @ new.pose(order[0])), order[0]
    for step, number in enumerate(order):
        keyframe, pose = new.keyframes[number], old_from_new @ new.pose(number)
        scan = keyframe.oriented_scan
        recent.append(TrackedScan(keyframe.stamp, new.pose(number), scan, _FIRM, False, True))
        drift = anchor.uncertainty.drift + Ways(new, tied, _EXACT, 0.0).drifts[number]
        ways = Ways(old, anchor.keyframe, _EXACT._replace(drift=drift), pose.yaw)
        if loops := finder.find(recent, serial + step, pose, ways):
            anchor, tied = loops[0], number
            pose = old.pose(anchor.keyframe) @ anchor.keyframe_from_base
            old_from_new = pose @ new.pose(number).inverse()
        yield pose, loops


def _nearest(graph: FloorGraph, pose: Planar) -> LaserLoop:
    keyframe = int(np.hypot(*(graph.poses[:, :2] - pose[:2]).T).argmin())
    return LaserLoop(keyframe, graph.pose(keyframe).to(pose), _GIVEN)
