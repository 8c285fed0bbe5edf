"""One stretch of odometry with one camera, mount and source of scale."""

from collections import deque
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.core.visual_slam.frame import Frame
from tracking_nodes.core.visual_slam.front_end import FrontEnd, Hindrance, Move
from tracking_nodes.core.visual_slam.keyframe import Keyframe, Sketch
from tracking_nodes.core.visual_slam.odom_frame import OdomFrame
from tracking_nodes.core.visual_slam.wheel_scale import WheelScale

WHEELS, NO_SCALE = "wheels", "none"
_REMEMBERED = 100
_SCALE_DOUBT, _WHEEL_DOUBT = 0.004, 0.02


class Posed(NamedTuple):
    odometry: Odometry
    pixels: Array
    keyframes: list[Keyframe]


class _Fix(NamedTuple):
    stamp: int
    resumed: int
    odom_from_base: Array
    base_from_view: Array


class Run:
    def __init__(self, number: int, scale: str, odom: OdomFrame, background: Background) -> None:
        self.front_end = FrontEnd(background)
        self.scale = scale
        self.seen: int | None = None
        """The stamp of the last frame that was tracked."""
        self._number = number
        self._odom = odom
        self._wheels = WheelScale()
        self._segment = -1
        self._unsent: list[Sketch] = []
        self._fixes: deque[_Fix] = deque(maxlen=_REMEMBERED)
        self._unit: float | None = None

    def step(
        self,
        frame: Frame,
        base_from_view: Array,
        wheels_from_view: Array | None,
        bridge: Array | None,
        hurried: bool,
    ) -> Posed | Hindrance:
        """`bridge` is the wheels' `last_view_from_view` since `seen`, in metres."""
        if bridge is not None:
            bridge = matrices.scaled(bridge, 1 / self._unit) if self._unit else None
        move = self.front_end.follow(frame, hurried, bridge)
        if isinstance(move, Hindrance):
            return move
        self.seen = frame.stamp
        fresh, self._segment = self.front_end.segment != self._segment, self.front_end.segment
        waiting = [*self._unsent, *self.front_end.sketches()][-_REMEMBERED:]
        self._unsent = [sketch for sketch in waiting if sketch.segment == self._segment]
        if fresh:
            self._wheels = WheelScale()
        self._wheels.add(move.step, wheels_from_view)
        self._unit = self._wheels.unit if self.scale == WHEELS else 1.0
        if move.step is None or self._unit is None:
            self._odom.hold(frame.stamp, base_from_view)
        if self._unit is None:
            return Hindrance.WHEELS
        if fresh and self._odom.started:
            # Holding a pose is no estimate: a new map must track one frame before it counts.
            return Hindrance.MATCHES
        doubt = _WHEEL_DOUBT if self.scale == WHEELS else _SCALE_DOUBT
        odometry = self._odom.advance(move, base_from_view, self._unit, doubt)
        fix = _Fix(frame.stamp, self._odom.resumed, self._odom.odom_from_base, base_from_view)
        self._fixes.append(fix)
        keyframes = [self._keyframe(sketch, move, self._unit) for sketch in self._unsent]
        self._unsent = []
        return Posed(odometry, move.track.pixels, keyframes)

    def _keyframe(self, sketch: Sketch, now: Move, unit: float) -> Keyframe:
        fix = next((one for one in self._fixes if one.stamp == sketch.stamp), None)
        if fix is None:
            # It had no pose of its own, so it gets the one that leads up to the present.
            fix = self._fixes[-1]
            back = matrices.inverse(now.track.world_from_view) @ sketch.world_from_view
            back = fix.base_from_view @ matrices.scaled(back, unit)
            back = back @ matrices.inverse(fix.base_from_view)
            fix = fix._replace(odom_from_base=fix.odom_from_base @ back)
        return Keyframe(sketch, self._number, fix.resumed, self.scale != NO_SCALE, unit, *fix[2:])
