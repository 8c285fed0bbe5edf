"""Where the sensors were at any moment near a sweep, in a fixed frame."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.deskew import deskew_by_poses
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.output_frame import refuse_lapse

_HORIZON = SECOND // 4
"""Nanoseconds for which odometry is extrapolated."""
_BASELINE = SECOND // 5
"""Nanoseconds of odometry that give the velocity to extrapolate. Less is noisier; more lags."""
_KNOTS = 9
"""Poses per sweep between which deskewing interpolates. Each costs a TF lookup."""


def frames_of(tree: TransformTree, lidar: str, fixed_frame: str) -> tuple[str, str]:
    """The robot's own frame, and the fixed one: `fixed_frame`, else odometry's, else none."""
    body = find_body(tree, lidar, fixed_frame)
    # Odometry that the LiDAR is not joined to is asked for, so that the missing edge gets named.
    fixed = fixed_frame or body.owner or ("odom" if tree.is_parent("odom") else "")
    # A tree may hang from the camera, whose optical frame does not have z up.
    return lidar if "optical" in body.root else body.root, fixed


class SweepMotion:
    """Without usable odometry, the robot's own frame stands in for the fixed one."""

    def __init__(self, tree: TransformTree, lidar: str, stamp: int, fixed_frame: str) -> None:
        self._tree, self.stamp = tree, stamp
        self.body, self.frame = frames_of(tree, lidar, fixed_frame)
        self.problem = ""
        """Why the fixed frame is not used, although there is one."""
        self.body_from_lidar = self._mount(lidar)
        self.frame = self.frame or self.body
        self._span = tree.span(self.frame, self.body)
        try:
            span = self._span
            if span is None or not span[0] - _HORIZON <= stamp <= span[1] + _HORIZON:
                tree.lookup(self.frame, self.body, stamp)
            if span:
                refuse_lapse(tree, self.body, stamp)
        except TransformError as error:
            self.frame, self._span, self.problem = self.body, None, str(error)
        self.fixed_from_lidar = self._body_at(stamp) @ self.body_from_lidar

    @property
    def has_odometry(self) -> bool:
        return self._span is not None

    @property
    def fixed_from_body(self) -> Pose:
        return self._body_at(self.stamp)

    def heading(self, seconds: float) -> float:
        """The robot's yaw, so many seconds after the stamp."""
        x, y, _ = self._body_at(self.stamp + nanoseconds(seconds)).rotation_matrix[:, 0]
        return math.atan2(y, x)

    def pose(self, frame: str, stamp: int) -> Pose:
        """`fixed_from_frame` for a frame on the robot. Raises TransformError without its mount."""
        return self._body_at(stamp) @ self._mount(frame, stamp)

    def latest(self, frame: str) -> Pose:
        """`fixed_from_frame` for any frame, as near to the sweep's stamp as TF knows it."""
        return self._tree.lookup_nearest(self.frame, frame, self.stamp)

    def deskew(self, sweep: Sweep) -> Array:
        """The points along the fixed axes, from where the LiDAR was at the sweep's stamp."""
        if sweep.times is None or not self._span:
            return sweep.points @ self.fixed_from_lidar.rotation_matrix.T.astype(np.float32, "C")
        times, knots = sweep.times, np.linspace(sweep.times.min(), sweep.times.max(), _KNOTS)
        bodies = (self._body_at(self.stamp + nanoseconds(knot)) for knot in knots)
        poses = np.array([(body @ self.body_from_lidar).matrix for body in bodies])
        poses[:, :3, 3] -= self.fixed_from_lidar.translation
        return deskew_by_poses(sweep.points, times, knots[0], knots[-1], poses)

    def _mount(self, frame: str, stamp: int | None = None) -> Pose:
        """A joint that TF has only just missed, as of a pan-tilt head, is taken to hold still."""
        stamp = self.stamp if stamp is None else stamp
        span = self._tree.span(self.body, frame)
        if span and span[0] - _HORIZON <= stamp <= span[1] + _HORIZON:
            stamp = min(max(stamp, span[0]), span[1])
        return self._tree.lookup(self.body, frame, stamp)

    def _body_at(self, stamp: int) -> Pose:
        def known(moment: int) -> Pose:
            return self._tree.lookup(self.frame, self.body, moment)

        first, last = self._span or (stamp, stamp)
        if first <= stamp <= last or first >= last:
            return known(min(max(stamp, first), last))
        near, far = (first, first + _BASELINE) if stamp < first else (last, last - _BASELINE)
        far = min(max(far, first), last)
        return known(far).towards(known(near), (stamp - far) / (near - far))
