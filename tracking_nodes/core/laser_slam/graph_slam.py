"""Maps with a pose graph: keeps keyframes, closes loops, and refines the path."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.canvas import Canvas
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph, GraphKeyframe, Ways, optimised
from tracking_nodes.core.laser_slam.graph_drift import GraphDrift
from tracking_nodes.core.laser_slam.loops import LaserLoop, LoopFinder
from tracking_nodes.core.laser_slam.mapper import LaserFix, Mapper, Painter
from tracking_nodes.core.laser_slam.odometry_edge import OdometryEdge
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.scan_odometry import KEY_STEP
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stream.background import Background

_MAX_NEARBY_WITH_LOOP, _MAX_NEARBY = 3, 8
"""Keyframes within a step that make a new one redundant: if it closes a loop, and otherwise."""
_URGENT_LOOP_ERROR = 0.12, 0.03
"""Metres and radians. A loop that is off by more is optimised at once."""
_OPTIMISE_EVERY = 20
"""Keyframes between other optimisations, and more in a large map."""
_DRAW_STEP = 0.12, 0.12
"""Metres and radians between scans that are drawn. Less fills the map in, and takes memory."""
_INITIAL_SCANS, _MAX_SCANS_PER_KEYFRAME = 5, 10
"""Scans drawn at the start though the robot stands still, and the most drawn per keyframe."""


class GraphSlam(Mapper):
    _drift: GraphDrift
    """From the first scan on."""

    def __init__(
        self, keyframes: Sequence[TrackedScan], resolution: float, background: Background
    ) -> None:
        """`keyframes` is odometry's own window, which it keeps up to date."""
        self.graph = FloorGraph()
        self._keyframes, self._background = keyframes, background
        self._finder, self._canvas = LoopFinder(self.graph), Canvas(resolution)
        self._serial = 0
        self._anchor = 0, Planar()
        """The keyframe that the robot was last anchored to, and `keyframe_from_local`."""
        self._edges: list[OdometryEdge] = []
        """Since the newest keyframe, and since the anchor."""
        self._solved = 0, 0
        """The keyframes and constraints of the last optimisation that was started."""
        self._torn = self._adrift = self._drawing = False

    @property
    def size(self) -> int:
        return len(self.graph.keyframes)

    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix:
        self._settle(real_time)
        for edge in self._edges:
            edge.extend(tracked)
        if not self.graph.keyframes:
            self._drift = GraphDrift(tracked)
            self._keep(tracked, tracked.local_from_base)
            return self._fix(tracked)
        self._drift.extend(tracked)
        if tracked.key:
            self._serial += 1
            self._take_keyframe(tracked)
        elif self._drawing:
            self._draw(tracked)
        self._consider(real_time)
        return self._fix(tracked)

    def finish(self) -> None:
        self._settle(real_time=False)
        if self.graph.constraints["loop"][self._solved[1] :].any():
            self._optimise(real_time=False)

    def keyframes(self) -> Array:
        return self.graph.poses

    def painter(self) -> Painter:
        keyframes = self.graph.keyframes
        last = len(keyframes[-1].later) if keyframes else 0
        return partial(self._canvas.paint, keyframes, self.graph.poses, last)

    def figures(self) -> dict[str, object]:
        kept = self.graph.constraints["kept"][self.graph.constraints["loop"]]
        return {
            "places": len(self.graph.keyframes),
            "loops": int(kept.sum()),
            "loops_dropped": int((~kept).sum()),
            "optimising": self._background.busy,
        }

    def _fix(self, tracked: TrackedScan) -> LaserFix:
        keyframe, keyframe_from_local = self._anchor
        step = keyframe_from_local @ tracked.local_from_base
        drift = self._drift.at(tracked)
        return LaserFix(self.graph.pose(keyframe) @ step, keyframe, step, drift=drift)

    def _take_keyframe(self, tracked: TrackedScan) -> None:
        graph, fix = self.graph, self._fix(tracked)
        pose, (onward, further) = fix.map_from_base, (edge.uncertainty() for edge in self._edges)
        loops = []
        # Until a wide loop has been optimised, the map is not where the constraints say.
        if not self._adrift:
            ways = Ways(graph, fix.keyframe, further, pose.yaw)
            loops = self._finder.find(self._keyframes, self._serial, pose, ways)
        implied = [graph.pose(loop.keyframe) @ loop.keyframe_from_base for loop in loops]
        torn = any(pose.to(other).exceeds(*_URGENT_LOOP_ERROR) for other in implied)
        wide = any(loop.wide for loop in loops)
        if loops and not loops[0].wide:
            pose = implied[0]
            self._drift.follow(loops[0])
        if not wide and self._crowd(pose) >= (_MAX_NEARBY_WITH_LOOP if loops else _MAX_NEARBY):
            self._drawing = False
            if loops:
                self._tie(loops[0].keyframe, loops[0].keyframe_from_base, tracked)
            return
        before = len(graph.keyframes) - 1
        if fix.keyframe != before:
            loops.append(LaserLoop(fix.keyframe, fix.keyframe_from_base, further))
        number = self._keep(tracked, pose)
        step = graph.keyframes[before].local_from_base.to(tracked.local_from_base)
        graph.constraint(before, number, step, onward, loop=False)
        for loop in {loop.keyframe: loop for loop in reversed(loops)}.values():
            if loop.keyframe != before:
                graph.constraint(
                    loop.keyframe, number, loop.keyframe_from_base, loop.uncertainty, loop=True
                )
                self._drift.add_loop(loop)
        self._torn |= torn
        self._adrift |= wide and torn

    def _crowd(self, pose: Planar) -> int:
        offsets = self.graph.poses - pose
        near = np.hypot(offsets[:, 0], offsets[:, 1]) < 1.2 * KEY_STEP[0]
        return int((np.abs(wrapped(offsets[near, 2])) < KEY_STEP[1]).sum())

    def _keep(self, tracked: TrackedScan, pose: Planar) -> int:
        keyframe = GraphKeyframe(
            tracked.stamp, self._serial, tracked.local_from_base, tracked.oriented_scan
        )
        number = self.graph.add(keyframe, pose)
        self._drift.add_keyframe()
        self._edges, self._drawing = [OdometryEdge(tracked)], True
        self._tie(number, Planar(), tracked)
        self.revision += 1
        return number

    def _tie(self, keyframe: int, keyframe_from_base: Planar, tracked: TrackedScan) -> None:
        self._anchor = keyframe, keyframe_from_base @ tracked.local_from_base.inverse()
        self._edges[1:] = [OdometryEdge(tracked)]

    def _draw(self, tracked: TrackedScan) -> None:
        keyframe = self.graph.keyframes[-1]
        step, later = keyframe.local_from_base.to(tracked.local_from_base), keyframe.later
        opening = len(self.graph.keyframes) == 1 and len(later) < _INITIAL_SCANS
        moved = (later[-1][0].to(step) if later else step).exceeds(*_DRAW_STEP)
        if opening or (moved and len(later) < _MAX_SCANS_PER_KEYFRAME):
            later.append((step, tracked.oriented_scan))
            self.revision += 1

    def _consider(self, real_time: bool) -> None:
        count, (keyframes, constraints) = len(self.graph.keyframes), self._solved
        due = self._torn or count - keyframes >= max(_OPTIMISE_EVERY, count // 4)
        if due and self.graph.constraints["loop"][constraints:].any() and not self._background.busy:
            self._optimise(real_time)

    def _optimise(self, real_time: bool) -> None:
        self._solved, self._torn = (len(self.graph.keyframes), len(self.graph.constraints)), False
        self._background.start(optimised, *self.graph.job(), real_time=real_time)
        self._settle(real_time)

    def _settle(self, real_time: bool) -> None:
        if (result := self._background.take(real_time)) is not None:
            self.graph.apply(*result)
            self._drift.revise(self.graph)
            self._adrift &= self._torn
            self.revision += 1
