"""Follows one camera from frame to frame: starts a map, tracks in it, is lost, and recovers."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.visual_odometry import initialization
from tracking_nodes.core.visual_odometry.error_model import ErrorModel, FrameErrors
from tracking_nodes.core.visual_odometry.feature_track import FeatureTrack
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.gyro import Turn
from tracking_nodes.core.visual_odometry.initialization import MonoInitializer
from tracking_nodes.core.visual_odometry.keyframe import KeyframePose
from tracking_nodes.core.visual_odometry.local_map import LocalMap
from tracking_nodes.core.visual_odometry.local_mapping import LocalMapper, PriorOf, has_depth
from tracking_nodes.core.visual_odometry.track_local_map import FEWEST, TrackedFrame, locate

BLINK = SECOND // 2
"""Motion over a gap up to this long is predicted and reported. A longer gap is left out."""
_PATIENCE = SECOND // 4
"""How long the old map alone is tried before a new one is started."""
_EASING = 0.05
"""The share of a step by which it may be bent to take a correction in."""
_SAME_TURN = 0.01
"""Radians. Flow finds its way from either of two guesses that are this close."""
_FIRST_DEPTH = 2.0
"""The median distance of the first points of a monocular map, which sets its unit."""


class FailureReason(Enum):
    """Why a frame has no pose."""

    FEATURES = "the image has too little detail; is the lens covered, or the room dark?"
    DEPTH = "the image's features have no depth"
    MOTION = "one camera needs to move sideways or ahead before it can place what it sees"
    WHEELS = "the wheels have yet to move, and the scale comes from them"
    NOT_WHEELS = (
        "the camera moves, but TF's odometry does not go along; if a filter that fuses vo/odom "
        "sends it, it is not wheels and gives no scale, so add wheels, depth, stereo or a LiDAR"
    )
    LIDAR = "the new map has yet to get its scale from the LiDAR"
    IMU = "the new map has yet to get its scale from the IMU"
    MATCHES = "too few landmarks were found again"


class CameraStep(NamedTuple):
    """A tracked frame."""

    track: FeatureTrack
    step: Array | None
    """`last_view_from_view`; None at the start of a map and after a long gap."""
    eased: Array | None
    """The same, with a little of what adjustments have corrected since. `odom` adds these up."""
    errors: FrameErrors
    keyframe: bool
    depth: float = 1.0
    """The median distance of what it sees."""


class FrontEnd:
    def __init__(self, background: Background, prior_of: PriorOf | None = None) -> None:
        self._background, self._prior_of = background, prior_of
        self._mapper: LocalMapper | None = None
        self._last: FeatureTrack | None = None
        self._errors = ErrorModel()
        self._start: MonoInitializer | None = None
        self._lost = False
        self._shown: Array = np.eye(4)

    @property
    def segment(self) -> int:
        return self._mapper.segment if self._mapper else -1

    @property
    def keyframes(self) -> int:
        return self._mapper.local.next_index if self._mapper else 0

    def follow(
        self,
        frame: Frame,
        real_time: bool,
        bridge: Array | None,
        turn: Turn | None = None,
        reported: bool = False,
    ) -> CameraStep | FailureReason:
        """`bridge` and `turn` are what else is known of the motion since the last tracked frame.

        If that motion has been `reported` meanwhile, even a long gap ends with a step.
        """
        if self._mapper and self._last:
            last = self._last = self._mapper.settle(self._last, real_time)
            self._mapper.local.follow_offset(frame)
            gap = frame.stamp - last.frame.stamp
            if bridge is None:
                steady = gap <= BLINK or not self._lost
                bridge = matrices.from_vector(last.velocity * min(gap / SECOND, 1) * steady)
            # Through a vector and back, which keeps rounding errors out of the rotation.
            guesses = [
                matrices.from_vector(matrices.to_vector(last.world_from_view @ step))
                for step in _steps(bridge, turn)
            ]
            if located := locate(self._mapper.local, last, frame, guesses):
                return self._advance(self._mapper, last, located, real_time, reported)
            self._lost = True
            if gap < _PATIENCE:
                return self._failure(frame) or FailureReason.MATCHES
            return self._begin(frame, guesses[0], self._mapper.local.depth(last), real_time)
        return self._begin(frame, np.eye(4), _FIRST_DEPTH, real_time)

    def stop_easing(self) -> None:
        """Forgets the corrections that have yet to be eased in."""
        if self._last:
            self._shown = self._last.world_from_view

    def keyframe_poses(self) -> list[KeyframePose]:
        """The keyframes and queries that have become ready since the last call."""
        if not self._mapper:
            return []
        ready, self._mapper.keyframe_poses = self._mapper.keyframe_poses, []
        return ready

    def placed(self, track: FeatureTrack) -> tuple[Array, Array]:
        assert self._mapper is not None
        return self._mapper.local.placed(track)

    def _advance(
        self,
        mapper: LocalMapper,
        last: FeatureTrack,
        located: TrackedFrame,
        real_time: bool,
        reported: bool,
    ) -> CameraStep:
        track, gap = located.track, located.track.frame.stamp - last.frame.stamp
        step = matrices.inverse(last.world_from_view) @ track.world_from_view
        if resumed := self._lost and gap > BLINK:
            mapper.query_soon()
        resumed &= not reported
        before, depth = mapper.local.next_index, mapper.local.depth(track)
        self._last = mapper.consider(track, depth, real_time)
        self._lost, self._start = False, None
        keyframe = mapper.local.next_index > before
        biases = mapper.local.biases
        errors = self._errors.add(located, None if resumed else step, gap / SECOND, depth, biases)
        if resumed:
            self._shown = track.world_from_view
            return CameraStep(self._last, None, None, errors, keyframe, depth)
        eased = self._ease(step, track.world_from_view, depth)
        return CameraStep(self._last, step, eased, errors, keyframe, depth)

    def _ease(self, step: Array, world_from_view: Array, depth: float) -> Array:
        owed = matrices.to_vector(matrices.inverse(self._shown @ step) @ world_from_view)
        moved, due = (
            math.hypot(*(one * (1, 1, 1, depth, depth, depth)).tolist())
            for one in (matrices.to_vector(step), owed)
        )
        share = min(_EASING * moved / (due + 1e-12), 1)
        self._shown = world_from_view @ matrices.inverse(matrices.from_vector((1 - share) * owed))
        return step @ matrices.from_vector(share * owed)

    def _failure(self, frame: Frame) -> FailureReason | None:
        if len(frame.features.pixels) < 4 * FEWEST:
            return FailureReason.FEATURES
        return None if has_depth(frame) else FailureReason.DEPTH

    def _begin(
        self, frame: Frame, pose: Array, depth: float, real_time: bool
    ) -> CameraStep | FailureReason:
        """Starts a new local map at `pose`, if this frame allows."""
        if start := self._start:
            if second := start.add(frame, depth):
                mapper = self._adopt(start.local, start.first)
                track = mapper.add(second, real_time)
                return self._first_move(track)
            if not start.hopeless:
                return FailureReason.MOTION
            self._start = None
        if failure := self._failure(frame):
            return failure
        old = self._mapper.local if self._mapper else None
        local = LocalMap(
            frame, *((old.next_index, old.next_id, old.biases) if old else (0, 0, np.zeros(6)))
        )
        nothing = np.zeros(0, np.int64)
        first = local.add(FeatureTrack(frame, pose, nothing, np.zeros((0, 2)), nothing), depth)
        if len(first.ids) < (2 * FEWEST if frame.ranging else initialization.FEWEST):
            return FailureReason.FEATURES
        if not frame.ranging:
            self._start = MonoInitializer(local, first)
            return FailureReason.MOTION
        self._adopt(local, first).flush()
        return self._first_move(first)

    def _adopt(self, local: LocalMap, first: FeatureTrack) -> LocalMapper:
        self._background.cancel()
        self._mapper = LocalMapper(local, self.segment + 1, self._background, self._prior_of)
        self._mapper.announce(first.frame, local.keyframes[0])
        self._lost, self._start, self._errors = False, None, ErrorModel()
        return self._mapper

    def _first_move(self, track: FeatureTrack) -> CameraStep:
        self._last, self._shown = track, track.world_from_view
        return CameraStep(track, None, None, FrameErrors(), keyframe=True)


def _steps(bridge: Array, turn: Turn | None) -> list[Array]:
    """The guesses of `last_view_from_view`, the likeliest first."""
    if turn is None or np.abs(turn.last_view_from_view - bridge[:3, :3]).max() < _SAME_TURN:
        return [bridge]
    turned = matrices.rigid(turn.last_view_from_view, bridge[:3, 3])
    return [turned, bridge] if turn.proven else [bridge, turned]
