"""One stretch of odometry with one camera, mount and source of scale."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.inertial_prediction import InertialPrediction
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.readings import Depth, Odometry
from tracking_nodes.core.vision.rectification import RectifiedRig
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.front_end import BLINK, CameraStep, FailureReason, FrontEnd
from tracking_nodes.core.visual_odometry.gyro import Turn
from tracking_nodes.core.visual_odometry.imu_buffer import CameraImuBuffer
from tracking_nodes.core.visual_odometry.imu_scale import ImuScale
from tracking_nodes.core.visual_odometry.inertial import Inertial
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage, KeyframePose
from tracking_nodes.core.visual_odometry.lidar_scale import LidarScale
from tracking_nodes.core.visual_odometry.odom_frame import CameraOdomFrame
from tracking_nodes.core.visual_odometry.wheel_scale import WheelScale

WHEELS, LIDAR, IMU, NO_SCALE = "wheels", "lidar", "imu", "none"
_HISTORY_LENGTH = 100
"""Frames' poses, and unsent keyframes, that are kept: a keyframe is sent only once adjusted."""
_SCALE_UNCERTAINTY, _UNCERTAINTIES = 0.004, {WHEELS: 0.02, LIDAR: 0.01}
"""Of the scale, as a share, 1 sigma: by default, and where the wheels or a LiDAR give it."""
_UNSCALED = {WHEELS: FailureReason.WHEELS, LIDAR: FailureReason.LIDAR, IMU: FailureReason.IMU}
_GRACE = 2 * SECOND
"""How long a new map may go without a LiDAR's or an IMU's scale, before poses go unscaled."""


class Posed(NamedTuple):
    odometry: Odometry
    pixels: Array
    keyframes: list[KeyframeMessage]
    step: Array | None
    """As in `CameraStep`."""
    failure: FailureReason | None = None
    """Why the camera gave no pose, if this one is the IMU's."""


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
        self,
        number: int,
        scale: str,
        odom: CameraOdomFrame,
        rig: RectifiedRig,
        background: Background,
        imu: CameraImuBuffer,
    ) -> None:
        self.inertial = Inertial(imu)
        self.front_end = FrontEnd(background, self.inertial.prior)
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
        self._stamps = 0, 0
        """Of the last frame, and of this one."""
        self._posed: int | None = None
        """The stamp of the last pose by the camera, unless `odom` has been held since."""

    @property
    def ranged(self) -> bool:
        """Whether the LiDAR gives the scale."""
        expected = self.scale == LIDAR and (self.seen or 0) - self._begun < _GRACE
        return expected or self._lidar.unit is not None

    @property
    def accelerated(self) -> bool:
        """Whether the IMU gives the scale."""
        expected = self.scale == IMU and (self.seen or 0) - self._begun < _GRACE
        return expected or self.inertial.scale.unit is not None

    @property
    def level(self) -> bool:
        return self._odom.levelling.level

    @property
    def refutes_wheels(self) -> bool:
        return self.scale == WHEELS and self._wheels.refuted and self._wheels.unit is None

    def rescale(
        self, number: int, scale: str, odom: CameraOdomFrame, base_from_view: Array
    ) -> None:
        """Goes on in the same map when the LiDAR's or the IMU's scale comes or goes."""
        assert self.seen is not None
        self._number, self.scale, self._odom = number, scale, odom
        self._hold(self.seen, base_from_view)
        self._fixes.clear()
        if scale == IMU:
            # Corrections were owed to the unscaled path, and would stretch this one.
            self.front_end.stop_easing()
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
        self._stamps = self._stamps[1], frame.stamp
        prediction = self._dead_reckoning(frame.stamp)
        unbroken = self._posed in (None, self.seen)
        if prediction and unbroken and bridge is None:
            bridge = prediction.last_view_from_view
        if bridge is not None:
            bridge = matrices.scaled(bridge, 1 / self._unit) if self._unit else None
        move = self.front_end.follow(
            frame, real_time, bridge, turn, reported=unbroken and bool(prediction)
        )
        self.seen_step = None
        if isinstance(move, FailureReason):
            return self._bridged(move)
        if self.seen is not None and move.step is not None and bridge is None:
            self.seen_step = SeenStep(self.seen, move.step)
        fresh = self._take(move, wheels_from_view)
        failure = self._scale_failure()
        if prediction and failure:
            return self._bridged(failure)
        if not unbroken:
            move = move._replace(step=None, eased=None)
        if prediction and move.step is None:
            # Only the IMU knows the way from the old map to this one.
            self._odom.bridge(prediction)
        if move.step is None or self._unit is None:
            self._hold(frame.stamp, base_from_view)
        if failure:
            return failure
        if fresh and self._odom.started and not prediction:
            # Holding a pose is no estimate: a new map must track one frame before it counts.
            return FailureReason.MATCHES
        return self._pose(move, base_from_view, prediction)

    def onward(self, stamp: int) -> Odometry | None:
        """The pose at a moment after the last frame, by the IMU."""
        if self._posed is None or not (prediction := self.inertial.onward(self._posed, stamp)):
            return None
        return self._odom.onward(prediction)

    def _dead_reckoning(self, stamp: int) -> InertialPrediction | None:
        """The IMU's motion since the last pose, if tracking was lost or the images had stopped."""
        if self._posed is not None and stamp - self._posed > BLINK:
            self.inertial.begin_bridge()
        return self.inertial.bridge_frame(*self._stamps)

    def _bridged(self, failure: FailureReason) -> Posed | FailureReason:
        if self._posed is not None and self._posed == self.seen:
            self.inertial.begin_bridge()
        if not (prediction := self.inertial.bridge_frame(*self._stamps)):
            return failure
        return Posed(self._odom.bridge(prediction), np.zeros((0, 2)), [], None, failure)

    def _hold(self, stamp: int, base_from_view: Array) -> None:
        self._odom.hold(stamp, base_from_view)
        self._posed = None
        self.inertial.end_bridge()

    def _take(self, move: CameraStep, wheels_from_view: Array | None) -> bool:
        """Takes in a tracked frame's keyframes and scale. True if it begins a new map."""
        self.seen = move.track.frame.stamp
        fresh, self._segment = self.front_end.segment != self._segment, self.front_end.segment
        waiting = [*self._unsent, *self.front_end.keyframe_poses()][-_HISTORY_LENGTH:]
        self._unsent = [
            keyframe_pose for keyframe_pose in waiting if keyframe_pose.segment == self._segment
        ]
        if fresh:
            self._wheels, self._lidar = WheelScale(), LidarScale(self._rig)
            self._begun, self._sent, self.inertial.scale = self.seen, [], ImuScale()
        self._wheels.add(move.step, wheels_from_view)
        if self.scale in (LIDAR, IMU, NO_SCALE) or self.refutes_wheels:
            self._lidar.remember(move, *self.front_end.placed(move.track))
        units = {WHEELS: self._wheels.unit, LIDAR: self._lidar.unit, IMU: None, NO_SCALE: None}
        given = units.get(self.scale, 1.0)
        self.inertial.add(move, given)
        self._unit = {IMU: self.inertial.scale.unit, NO_SCALE: 1.0}.get(self.scale, given)
        return fresh

    def _scale_failure(self) -> FailureReason | None:
        if self.refutes_wheels:
            return FailureReason.NOT_WHEELS
        return _UNSCALED[self.scale] if self._unit is None else None

    def _pose(
        self, move: CameraStep, base_from_view: Array, prediction: InertialPrediction | None
    ) -> Posed:
        stamp, unit, metric = move.track.frame.stamp, self._unit, self.scale != NO_SCALE
        assert unit
        uncertainty = _UNCERTAINTIES.get(self.scale, _SCALE_UNCERTAINTY)
        if self.scale == IMU:
            uncertainty = self.inertial.scale.uncertainty
        vertical = self.inertial.vertical(stamp) if metric else None
        odometry = self._odom.advance(move, base_from_view, unit, uncertainty, vertical, prediction)
        self._posed = stamp if metric else None
        self.inertial.end_bridge()
        self._fixes.append(
            _Fix(stamp, self._odom.resumed, self._odom.odom_from_base, base_from_view)
        )
        keyframes = [self._keyframe(keyframe_pose, move, unit) for keyframe_pose in self._unsent]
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
