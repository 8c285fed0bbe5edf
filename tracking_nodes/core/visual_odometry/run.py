"""One stretch of odometry with one camera, mount and source of scale."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.readings import Depth, Odometry
from tracking_nodes.core.vision.rectification import RectifiedRig
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.front_end import CameraStep, FailureReason, FrontEnd
from tracking_nodes.core.visual_odometry.gyro import Turn
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage, KeyframePose
from tracking_nodes.core.visual_odometry.lidar_scale import LidarScale
from tracking_nodes.core.visual_odometry.odom_frame import OdomFrame
from tracking_nodes.core.visual_odometry.wheel_scale import WheelScale

WHEELS, LIDAR, NO_SCALE = "wheels", "lidar", "none"
_HISTORY_LENGTH = 100
"""Frames' poses, and unsent keyframes, that are kept: a keyframe is sent only once adjusted."""
_SCALE_UNCERTAINTY, _UNCERTAINTIES = 0.004, {WHEELS: 0.02, LIDAR: 0.01}
"""Of the scale, as a share, 1 sigma: by default, and where the wheels or a LiDAR give it."""
_GRACE = 2 * SECOND
"""How long a new map may go without the LiDAR's scale, before poses are sent without one."""


class Posed(NamedTuple):
    odometry: Odometry
    pixels: Array
    keyframes: list[KeyframeMessage]
    step: Array | None
    """As in `CameraStep`."""


class SeenStep(NamedTuple):
    """The camera's own step up to the last frame, in the local map's unit."""

    since: int
    last_view_from_view: Array


class _Fix(NamedTuple):
    stamp: int
    resumed: int
    odom_from_base: Array
    base_from_view: Array


class OdometryRun:
    def __init__(
        self, number: int, scale: str, odom: OdomFrame, rig: RectifiedRig, background: Background
    ) -> None:
        self.front_end = FrontEnd(background)
        self.scale = scale
        self.seen: int | None = None
        """The stamp of the last frame that was tracked."""
        self.seen_step: SeenStep | None = None
        self._number = number
        self._odom = odom
        self._rig = rig
        self._wheels = WheelScale()
        self._lidar = LidarScale(rig)
        self._segment = -1
        self._begun = 0
        self._sent: list[KeyframePose] = []
        self._unsent: list[KeyframePose] = []
        self._fixes: deque[_Fix] = deque(maxlen=_HISTORY_LENGTH)
        self._unit: float | None = None

    @property
    def ranged(self) -> bool:
        """Whether the LiDAR gives the scale."""
        expected = self.scale == LIDAR and (self.seen or 0) - self._begun < _GRACE
        return expected or self._lidar.unit is not None

    @property
    def refutes_wheels(self) -> bool:
        return self.scale == WHEELS and self._wheels.refuted and self._wheels.unit is None

    def rescale(self, number: int, scale: str, odom: OdomFrame, base_from_view: Array) -> None:
        """Goes on in the same map when the LiDAR's scale comes or goes."""
        assert self.seen is not None
        self._number, self.scale, self._odom = number, scale, odom
        odom.hold(self.seen, base_from_view)
        self._fixes.clear()
        # To loop closure this is a new run, which should not begin without a keyframe.
        self._unsent = [*self._sent, *self._unsent]

    def measure(self, depths: Sequence[Depth]) -> str | None:
        return self._lidar.add(depths)

    def step(
        self,
        frame: Frame,
        base_from_view: Array,
        wheels_from_view: Array | None,
        bridge: Array | None,
        turn: Turn | None,
        real_time: bool,
    ) -> Posed | FailureReason:
        """`bridge` is the wheels' `last_view_from_view` since `seen`, in metres."""
        if bridge is not None:
            bridge = matrices.scaled(bridge, 1 / self._unit) if self._unit else None
        move = self.front_end.follow(frame, real_time, bridge, turn)
        self.seen_step = None
        if isinstance(move, FailureReason):
            return move
        if self.seen is not None and move.step is not None and bridge is None:
            self.seen_step = SeenStep(self.seen, move.step)
        self.seen = frame.stamp
        fresh, self._segment = self.front_end.segment != self._segment, self.front_end.segment
        waiting = [*self._unsent, *self.front_end.keyframe_poses()][-_HISTORY_LENGTH:]
        self._unsent = [
            keyframe_pose for keyframe_pose in waiting if keyframe_pose.segment == self._segment
        ]
        if fresh:
            self._wheels, self._lidar = WheelScale(), LidarScale(self._rig)
            self._begun, self._sent = frame.stamp, []
        self._wheels.add(move.step, wheels_from_view)
        if self.scale in (LIDAR, NO_SCALE) or self.refutes_wheels:
            self._lidar.remember(move, *self.front_end.placed(move.track))
        self._unit = {WHEELS: self._wheels.unit, LIDAR: self._lidar.unit}.get(self.scale, 1.0)
        if move.step is None or self._unit is None:
            self._odom.hold(frame.stamp, base_from_view)
        if self.refutes_wheels:
            return FailureReason.NOT_WHEELS
        if self._unit is None:
            return FailureReason.WHEELS if self.scale == WHEELS else FailureReason.LIDAR
        if fresh and self._odom.started:
            # Holding a pose is no estimate: a new map must track one frame before it counts.
            return FailureReason.MATCHES
        uncertainty = _UNCERTAINTIES.get(self.scale, _SCALE_UNCERTAINTY)
        odometry = self._odom.advance(move, base_from_view, self._unit, uncertainty)
        fix = _Fix(frame.stamp, self._odom.resumed, self._odom.odom_from_base, base_from_view)
        self._fixes.append(fix)
        keyframes = [
            self._keyframe(keyframe_pose, move, self._unit) for keyframe_pose in self._unsent
        ]
        self._sent = [*self._sent, *(one for one in self._unsent if not one.query)][-1:]
        self._unsent = []
        return Posed(odometry, move.track.pixels, keyframes, move.step)

    def _keyframe(
        self, keyframe_pose: KeyframePose, now: CameraStep, unit: float
    ) -> KeyframeMessage:
        fix = next((one for one in self._fixes if one.stamp == keyframe_pose.stamp), None)
        if fix is None:
            # It had no pose of its own, so it gets the one that leads up to the present.
            fix = self._fixes[-1]
            back = matrices.inverse(now.track.world_from_view) @ keyframe_pose.world_from_view
            back = fix.base_from_view @ matrices.scaled(back, unit)
            back = back @ matrices.inverse(fix.base_from_view)
            fix = fix._replace(odom_from_base=fix.odom_from_base @ back)
        return KeyframeMessage(
            keyframe_pose, self._number, fix.resumed, self.scale != NO_SCALE, unit, *fix[2:]
        )
