"""Ties the filter to visual odometry, whose poses come late and in a frame of their own."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.filter import AttitudeFilter
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.body import UNSCALED
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import Turns, vector_of
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry

_NO_TWIST = 100.0
"""A twist with this variance marks the first pose of a run, or the first after a loss."""
_DRIFT = 1e-6
"""The least variance that odometry's heading gains in a second."""
_SLACK, _SLACK_SHARE, _SLACK_SIGMAS = 0.02, 0.2, 3.0
"""By how much a turn may differ from the gyro's: rad, a share of it, and sigmas of the bias."""
_COMPARED = SECOND // 2
"""Turns are compared over this long, and odometry is not used until one has agreed."""
_BAN = 30 * SECOND
"""After a disagreement it is not used for this long, unless a wide turn agrees."""
_ROUGH = 0.3
"""m/s of uncertainty beyond which a velocity is not used."""
_LATE = "is not stamped within the last 3 s of the IMU; set odometry.offset or imu.offset"
_ASTRAY = "turns otherwise than the gyro; check the IMU's mount in TF, and that it gives rad/s"


@dataclass
class _HeadingAnchor:
    """A stretch of odometry without a break."""

    frames: tuple[str, str, bool]
    level_from_odom: Pose
    child_from_imu: Pose
    poses: deque[Odometry]
    velocity: Array | None = None


class Heading:
    def __init__(self, attitude: AttitudeFilter, turns: Turns) -> None:
        self.used: int | None = None
        """The stamp of the last pose that corrected the heading."""
        self._filter, self._turns = attitude, turns
        self._anchor: _HeadingAnchor | None = None
        self._banned: int | None = None
        self._faults: deque[str] = deque(maxlen=100)

    def add(self, odometry: Odometry, mount: Pose | None) -> None:
        """`mount` is `child_from_imu`. Without it, odometry's z axis is taken to point up."""
        if not odometry.twist_covariance[5, 5] < _NO_TWIST:
            self._anchor = None
        if (since := self._turns.since(odometry.stamp)) is None:
            self._faults.append(_LATE)
            return
        ours, pose = (
            self._filter.level_from_imu @ since.inverse(),
            Pose(rotation=odometry.pose.rotation),
        )
        anchor, frames = self._anchor, (odometry.frame, odometry.child, mount is not None)
        child_from_imu = mount or (anchor.child_from_imu if anchor else Pose())
        if (
            anchor
            and anchor.frames == frames
            and self._agrees(anchor, odometry, child_from_imu, since)
        ):
            miss = vector_of(anchor.level_from_odom @ pose @ child_from_imu @ ours.inverse())
            self._follow(anchor, odometry, miss[2], _velocity(odometry, ours, mount))
            return
        child_from_imu = mount or pose.inverse() @ ours
        level_from_odom = ours @ (pose @ child_from_imu).inverse()
        self._anchor = _HeadingAnchor(frames, level_from_odom, child_from_imu, deque([odometry]))
        self._filter.anchor_heading()

    def diagnostics(self) -> list[Diagnostic]:
        return [
            Diagnostic(Level.WARN, "heading", f"the heading goes uncorrected: odometry {fault}")
            for fault, often in ((_LATE, 50), (_ASTRAY, 5))
            if self._faults.count(fault) >= often
        ]

    def _follow(
        self, anchor: _HeadingAnchor, odometry: Odometry, miss: float, velocity: Array | None
    ) -> None:
        if self._banned is None and odometry.stamp - anchor.poses[0].stamp >= _COMPARED:
            self._filter.correct_heading(miss, _drift(anchor.poses[-1], odometry))
            if velocity is not None and anchor.velocity is not None:
                self._filter.explain(velocity - anchor.velocity)
            self.used, anchor.velocity = odometry.stamp, velocity
        anchor.poses.append(odometry)
        while odometry.stamp - anchor.poses[1].stamp >= _COMPARED:
            anchor.poses.popleft()

    def _agrees(
        self, anchor: _HeadingAnchor, now: Odometry, child_from_imu: Pose, since: Pose
    ) -> bool:
        if now.stamp <= anchor.poses[-1].stamp:
            return False
        before = anchor.poses[0]
        if (earlier := self._turns.since(before.stamp)) is None:
            # The IMU had a gap, and odometry alone knows what was turned in it.
            return True
        by_gyro = child_from_imu @ earlier @ since.inverse() @ child_from_imu.inverse()
        wander = math.sqrt(np.trace(self._filter.bias_covariance)) * (now.stamp - before.stamp)
        slack = (
            _SLACK + _SLACK_SHARE * by_gyro.distance(Pose())[1] + _SLACK_SIGMAS * wander / SECOND
        )
        agrees = by_gyro.distance(before.pose.inverse() @ now.pose)[1] < slack
        if not agrees:
            self._banned = now.stamp
        elif by_gyro.distance(Pose())[1] > 2 * slack or now.stamp - (self._banned or 0) > _BAN:
            self._banned = None
        self._faults.append("" if agrees else _ASTRAY)
        return agrees


def _drift(before: Odometry, now: Odometry) -> float:
    gained = float(np.trace((now.pose_covariance - before.pose_covariance)[3:, 3:]))
    return _DRIFT * (now.stamp - before.stamp) / SECOND + (gained if gained > 0 else 0)


def _velocity(odometry: Odometry, level_from_imu: Pose, mount: Pose | None) -> Array | None:
    """The IMU's own, along the level frame's x and y."""
    known = np.isfinite(odometry.twist).all() and 0 < odometry.twist_covariance[0, 0] < _ROUGH**2
    if mount is None or not known or odometry.frame.endswith(UNSCALED):
        return None
    velocity = odometry.twist[:3] + np.cross(odometry.twist[3:], mount.translation)
    return ((level_from_imu @ mount.inverse()).rotation_matrix @ velocity)[:2]
