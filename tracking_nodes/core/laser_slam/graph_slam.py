"""Maps with a pose graph: keeps keyframes, closes loops, and refines the path."""

from collections.abc import Callable, Sequence
from functools import partial

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.canvas import GridCanvas
from tracking_nodes.core.laser_slam.floor_graph import (
    FloorGraph,
    GraphKeyframe,
    Uncertainty,
    Ways,
    optimised,
)
from tracking_nodes.core.laser_slam.graph_drift import GraphDrift
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.loops import LaserLoop, LoopFinder, best_fit
from tracking_nodes.core.laser_slam.mapper import LaserFix, LaserMapper, Painter
from tracking_nodes.core.laser_slam.odometry_edge import OdometryEdge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.laser_slam.upkeep import Upkeep
from tracking_nodes.core.stream.background import Background

_URGENT_LOOP_ERROR = 0.12, 0.03
"""Metres and radians. A loop that is off by more is optimised at once."""
_OPTIMISE_EVERY = 20
"""Keyframes between other optimisations, and more in a large map."""


class GraphSlam(LaserMapper):
    _drift: GraphDrift
    """From the first scan on."""

    def __init__(
        self, keyframes: Sequence[TrackedScan], graph: FloorGraph, background: Background
    ) -> None:
        """`keyframes` is odometry's own window. A `graph` that is not empty needs `resume`."""
        self.graph = graph
        self.serial = 0
        """The number of odometry's last keyframe."""
        self._keyframes, self._background = keyframes, background
        self._finder, self._canvas, self._upkeep = LoopFinder(graph), GridCanvas(), Upkeep(graph)
        self._anchor = 0, Planar()
        """The keyframe that the robot was last anchored to, and `keyframe_from_local`."""
        self._edges: list[OdometryEdge] = []
        """Since the newest keyframe, and since the anchor."""
        self._given = len(graph.keyframes)
        self._saved = 0
        """The keyframes that it began with, and those of them that earlier runs made."""
        self._solved = self._given, len(graph.constraints)
        """The keyframes and constraints of the last optimisation that was started."""
        self._torn = self._adrift = False

    @property
    def size(self) -> int:
        return len(self.graph.keyframes)

    def resume(
        self, tracked: TrackedScan, fix: LaserFix, serial: int, saved: FloorGraph
    ) -> LaserFix:
        """Takes the first scan, in a graph of `saved` and this run's first keyframes."""
        self.serial, self._edges = serial, [OdometryEdge(tracked)]
        self._saved, self._solved = len(saved.keyframes), (self._given, len(saved.constraints))
        self._torn = self._given > self._saved
        self._tie(fix.keyframe, fix.keyframe_from_base, tracked)
        self._drift = GraphDrift(tracked, self.graph)
        self._drift.follow(LaserLoop(*fix[1:3], self._edges[0].uncertainty()))
        self.revision += 1
        return self._fix(tracked)

    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix:
        self._settle(real_time)
        for edge in self._edges:
            edge.extend(tracked)
        self.revision += self._upkeep.retract(tracked.exposed)
        if not self.graph.keyframes:
            self._drift = GraphDrift(tracked, self.graph)
            self._keep(tracked, tracked.local_from_base)
        else:
            self._drift.extend(tracked)
            if tracked.key:
                self.serial += 1
                self._take_keyframe(tracked)
            self._consider(real_time)
        fix = self._fix(tracked)
        self.revision += self._upkeep.draw(tracked, fix) + self._upkeep.prune()
        return fix

    def finish(self) -> None:
        self._settle(real_time=False)
        if self.graph.constraints["loop"][self._solved[1] :].any():
            self._optimise(real_time=False)

    def keyframes(self) -> Array:
        return self.graph.poses

    def painter(self) -> Painter:
        return partial(self._canvas.paint, self.graph.copy())

    def snapshot(self) -> Callable[[], LaserMap]:
        graph = self.graph.copy()
        return lambda: LaserMap(self._canvas.paint(graph), graph)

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
            loops = self._finder.find(self._keyframes, self.serial, pose, ways)
        implied = [graph.pose(loop.keyframe) @ loop.keyframe_from_base for loop in loops]
        torn = any(pose.to(other).exceeds(*_URGENT_LOOP_ERROR) for other in implied)
        wide = any(loop.wide for loop in loops)
        if loops and not loops[0].wide:
            pose = implied[0]
            self._drift.follow(loops[0])
        if not wide and graph.is_crowded(pose, best_fit(loops), self._saved):
            if loops:
                self._tie(loops[0].keyframe, loops[0].keyframe_from_base, tracked)
                self._upkeep.refresh(tracked, loops[0], self._saved)
            return
        anchor = LaserLoop(fix.keyframe, fix.keyframe_from_base, further)
        before = self._before(tracked, onward) or anchor
        number, covariance = self._keep(tracked, pose)
        graph.constraint(before.keyframe, number, *before[1:3], loop=False, covariance=covariance)
        for loop in {loop.keyframe: loop for loop in reversed([*loops, anchor])}.values():
            if loop.keyframe != before.keyframe:
                graph.constraint(
                    loop.keyframe, number, loop.keyframe_from_base, loop.uncertainty, loop=True
                )
        self._torn |= torn
        self._adrift |= wide and torn

    def _before(self, tracked: TrackedScan, onward: Uncertainty) -> LaserLoop | None:
        """The way from the newest keyframe, unless that is of an earlier run."""
        if (count := len(self.graph.keyframes)) == self._given:
            return None
        step = self.graph.keyframes[-1].local_from_base.to(tracked.local_from_base)
        return LaserLoop(count - 1, step, onward)

    def _keep(self, tracked: TrackedScan, pose: Planar) -> tuple[int, Array]:
        """The new keyframe's number, and the covariance of its odometry edge."""
        keyframe = GraphKeyframe(
            tracked.stamp, self.serial, tracked.local_from_base, tracked.oriented_scan
        )
        number, self._edges = self.graph.add(keyframe, pose), [OdometryEdge(tracked)]
        self._tie(number, Planar(), tracked)
        return number, self._drift.add_keyframe()

    def _tie(self, keyframe: int, keyframe_from_base: Planar, tracked: TrackedScan) -> None:
        self._anchor = keyframe, keyframe_from_base @ tracked.local_from_base.inverse()
        self._edges[1:] = [OdometryEdge(tracked)]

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
