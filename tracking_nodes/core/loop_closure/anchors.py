"""Anchors each local keyframe to a keyframe of the global map."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.global_map import NO_PAIRS, Constraint, GlobalMap
from tracking_nodes.core.loop_closure.verification import LoopMatch
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage

_BREAK = 1.0
"""A sigma in radians, and in log scale, that says that nothing is known."""


class OdometryPose(NamedTuple):
    """As in `KeyframePose`."""

    world_from_view: Array
    unseen: Array

    @classmethod
    def of(cls, message: KeyframeMessage) -> "OdometryPose":
        return cls(message.keyframe_pose.world_from_view, message.keyframe_pose.unseen)


class _Drift(NamedTuple):
    """The error of one step of odometry, from keyframe to keyframe."""

    of_depth: float
    of_length: float
    """Sigmas of position, as shares of the scene's depth and of the step."""
    angle: float
    worst_of_length: float
    worst_angle: float


_CAMERA = _Drift(0.001, 0.01, 0.001, 0.06, 0.005)
_UNSCALED = _CAMERA._replace(worst_of_length=0.15)
_LIDAR = _Drift(0.0002, 0.003, 0.0005, 0.03, 0.003)
_WORST = 3.0
"""Sigmas of the motion that a LiDAR has not seen."""


class Anchor(NamedTuple):
    """A view's pose relative to a keyframe, in its unit. A kept view makes it a `Constraint`."""

    keyframe: int
    keyframe_from_view: Array
    ratio: float
    sigmas: Array
    slack: Array
    pairs: Array = NO_PAIRS

    @classmethod
    def at(cls, keyframe: int) -> "Anchor":
        return cls(keyframe, np.eye(4), 1.0, np.zeros(3), np.zeros(2))

    @classmethod
    def of(cls, loop_match: LoopMatch) -> "Anchor":
        uncertainty = loop_match.sigma
        sigmas = np.array([uncertainty * loop_match.depth, uncertainty, 0.02])
        slack = np.array([0.02 * loop_match.depth, 0.02])
        return cls(*loop_match[:3], sigmas, slack, loop_match.pairs)

    @classmethod
    def nearest(cls, global_map: GlobalMap, map_from_view: Array) -> "Anchor":
        """For a view with the map's own unit."""
        number = int(
            np.linalg.norm(global_map.poses()[:, :3, 3] - map_from_view[:3, 3], axis=1).argmin()
        )
        keyframe = global_map.keyframes[number]
        between = matrices.inverse(keyframe.map_from_view) @ map_from_view
        between = matrices.scaled(between, 1 / keyframe.scale)
        return cls.at(number)._replace(keyframe_from_view=between, ratio=1 / keyframe.scale)

    def then(self, start: OdometryPose, end: OdometryPose, message: KeyframeMessage) -> "Anchor":
        """After odometry's step from `start` to `end`, among what `message` shows."""
        view = message.keyframe_pose.view
        drift = _LIDAR if view.lidar else _CAMERA if message.metric else _UNSCALED
        step = matrices.inverse(start.world_from_view) @ end.world_from_view
        step, depth = matrices.scaled(step, message.unit * self.ratio), view.depth * self.ratio
        length = float(np.linalg.norm(step[:3, 3]))
        unseen = np.sqrt(np.abs(end.unseen - start.unseen))
        usual = drift.of_depth * depth + drift.of_length * length, drift.angle
        sigmas = np.hypot(self.sigmas, (*np.hypot(usual, unseen), 0.005))
        slack = self.slack + _WORST * unseen + (drift.worst_of_length * length, drift.worst_angle)
        return self._replace(
            keyframe_from_view=self.keyframe_from_view @ step, sigmas=sigmas, slack=slack
        )

    def onward(self, start: OdometryPose, message: KeyframeMessage) -> "Anchor":
        """After odometry's step from `start` to the view of `message`."""
        return self.then(start, OdometryPose.of(message), message)

    def loosened(self, length: float, angle: float = np.pi) -> "Anchor":
        """After motion that was not seen, of up to `length` in the view's unit."""
        length *= self.ratio
        sigmas = np.hypot(self.sigmas, (length, _BREAK, _BREAK))
        return self._replace(sigmas=sigmas, slack=self.slack + np.array([length, angle]))

    def constraint(self, second: int, matches: int = 0) -> Constraint:
        return Constraint(self.keyframe, second, *self[1:5], matches, self.pairs)
