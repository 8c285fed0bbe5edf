"""Maps with a pose graph: keeps keyframes as places, closes loops, and refines the path."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.canvas import Canvas
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph, Place, Ways, optimised
from tracking_nodes.core.laser_slam.leg import Leg
from tracking_nodes.core.laser_slam.loops import Loop, LoopFinder
from tracking_nodes.core.laser_slam.mapper import Fix, Mapper, Painter
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.scan_odometry import KEY_STEP
from tracking_nodes.core.laser_slam.tracked import Tracked
from tracking_nodes.core.stream.background import Background

_KNOWN, _CROWDED = 3, 8
"""With so many places within a step, a keyframe is not kept: if it is recognised, and anyway."""
_TORN = 0.12, 0.03
"""A loop that is off by more is optimised at once."""
_PACE = 20
"""Otherwise so many places pass first, and in a large map more."""
_INK_STEP = 0.12, 0.12
_OPENING, _MOST_LATER = 5, 10
"""The first scans are drawn though the robot stands still. Each place has at most so many."""


class GraphSlam(Mapper):
    def __init__(
        self, keyframes: Sequence[Tracked], resolution: float, background: Background
    ) -> None:
        """`keyframes` is odometry's own window, which it keeps up to date."""
        self.graph = FloorGraph()
        self._keyframes, self._background = keyframes, background
        self._finder, self._canvas = LoopFinder(self.graph), Canvas(resolution)
        self._serial = 0
        self._anchor = 0, Planar()
        """The place that the robot was last tied to, and `place_from_local`."""
        self._legs: list[Leg] = []
        """Since the newest place, and since the anchor."""
        self._solved = 0, 0
        """The places and links of the last optimisation that was started."""
        self._torn = self._adrift = self._drawing = False

    @property
    def size(self) -> int:
        return len(self.graph.places)

    def take(self, tracked: Tracked, hurried: bool) -> Fix:
        self._settle(hurried)
        for leg in self._legs:
            leg.extend(tracked)
        if not self.graph.places:
            self._keep(tracked, tracked.local_from_base)
        elif tracked.key:
            self._serial += 1
            self._take_keyframe(tracked)
        elif self._drawing:
            self._draw(tracked)
        self._consider(hurried)
        return self._fix(tracked)

    def finish(self) -> None:
        self._settle(hurried=False)
        if self.graph.links["loop"][self._solved[1] :].any():
            self._optimise(hurried=False)

    def places(self) -> Array:
        return self.graph.poses

    def painter(self) -> Painter:
        places = self.graph.places
        last = len(places[-1].later) if places else 0
        return partial(self._canvas.paint, places, self.graph.poses, last)

    def figures(self) -> dict[str, object]:
        kept = self.graph.links["kept"][self.graph.links["loop"]]
        return {
            "places": len(self.graph.places),
            "loops": int(kept.sum()),
            "loops_dropped": int((~kept).sum()),
            "optimising": self._background.busy,
        }

    def _fix(self, tracked: Tracked) -> Fix:
        place, place_from_local = self._anchor
        step = place_from_local @ tracked.local_from_base
        return Fix(self.graph.pose(place) @ step, place, step)

    def _take_keyframe(self, tracked: Tracked) -> None:
        graph, fix = self.graph, self._fix(tracked)
        pose, (onward, further) = fix.map_from_base, (leg.doubt() for leg in self._legs)
        loops = []
        # Until a wide loop has been optimised, the map is not where the links say.
        if not self._adrift:
            ways = Ways(graph, fix.place, further, pose.yaw)
            loops = self._finder.find(self._keyframes, self._serial, pose, ways)
        implied = [graph.pose(loop.place) @ loop.place_from_base for loop in loops]
        torn = any(pose.to(other).exceeds(*_TORN) for other in implied)
        wide = any(loop.wide for loop in loops)
        if loops and not loops[0].wide:
            pose = implied[0]
        if not wide and self._crowd(pose) >= (_KNOWN if loops else _CROWDED):
            self._drawing = False
            if loops:
                self._tie(loops[0].place, loops[0].place_from_base, tracked)
            return
        before = len(graph.places) - 1
        if fix.place != before:
            loops.append(Loop(fix.place, fix.place_from_base, further))
        number = self._keep(tracked, pose)
        step = graph.places[before].local_from_base.to(tracked.local_from_base)
        graph.link(before, number, step, onward, loop=False)
        for loop in {loop.place: loop for loop in reversed(loops)}.values():
            if loop.place != before:
                graph.link(loop.place, number, loop.place_from_base, loop.doubt, loop=True)
        self._torn |= torn
        self._adrift |= wide and torn

    def _crowd(self, pose: Planar) -> int:
        offsets = self.graph.poses - pose
        near = np.hypot(offsets[:, 0], offsets[:, 1]) < 1.2 * KEY_STEP[0]
        return int((np.abs(wrapped(offsets[near, 2])) < KEY_STEP[1]).sum())

    def _keep(self, tracked: Tracked, pose: Planar) -> int:
        place = Place(tracked.stamp, self._serial, tracked.local_from_base, tracked.outline)
        number = self.graph.add(place, pose)
        self._legs, self._drawing = [Leg(tracked)], True
        self._tie(number, Planar(), tracked)
        self.revision += 1
        return number

    def _tie(self, place: int, place_from_base: Planar, tracked: Tracked) -> None:
        self._anchor = place, place_from_base @ tracked.local_from_base.inverse()
        self._legs[1:] = [Leg(tracked)]

    def _draw(self, tracked: Tracked) -> None:
        place = self.graph.places[-1]
        step, later = place.local_from_base.to(tracked.local_from_base), place.later
        opening = len(self.graph.places) == 1 and len(later) < _OPENING
        moved = (later[-1][0].to(step) if later else step).exceeds(*_INK_STEP)
        if opening or (moved and len(later) < _MOST_LATER):
            later.append((step, tracked.outline))
            self.revision += 1

    def _consider(self, hurried: bool) -> None:
        count, (places, links) = len(self.graph.places), self._solved
        due = self._torn or count - places >= max(_PACE, count // 4)
        if due and self.graph.links["loop"][links:].any() and not self._background.busy:
            self._optimise(hurried)

    def _optimise(self, hurried: bool) -> None:
        self._solved, self._torn = (len(self.graph.places), len(self.graph.links)), False
        self._background.start(optimised, *self.graph.job(), hurried=hurried)
        self._settle(hurried)

    def _settle(self, hurried: bool) -> None:
        if (result := self._background.take(hurried)) is not None:
            self.graph.apply(*result)
            self._adrift &= self._torn
            self.revision += 1
