"""Checks a 3D LiDAR's roll, pitch and height in TF against the ground that it sees."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.motion_verdicts import ANGLE, turned_mount
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn, vector_of
from tracking_nodes.core.lidar.ground_plane import (
    LEVEL,
    OVERTURNED,
    Ground,
    angle_between,
    find_ground,
)
from tracking_nodes.core.lidar.range_image import RangeImage
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.verdicts import Aspect, State, Verdict, passed

_LOOKS = 3
"""Sweeps that must agree before a verdict changes."""
_ALERT, _RELAXED = SECOND // 2, 4 * SECOND
"""Between looks while the ground is tilted or all evidence is wanted, and otherwise."""
_BURIED, _FLOATING = 0.5, 3.0
"""The share of TF's height below which the robot would be under the ground, and the metres above
the ground beyond which no robot has its root frame."""
_MAST = 0.5
"""Metres. A LiDAR so high above the root frame is not on a drone, which may fly at any height."""


class _Look(NamedTuple):
    ground: Ground
    travelled: float


class GroundCheck:
    """A tilt may be a slope ahead. It counts once the robot is known to stand on that ground."""

    def __init__(self, name: str, thorough: bool) -> None:
        self._name, self._thorough = name, thorough
        self._mount: Pose | None = None
        self._due = self._count = self._since = 0
        self._run: list[_Look] = []
        """The last looks that agree with each other."""
        self._all: deque[Array] = deque(maxlen=None if thorough else 1)
        self._confirmed = False
        self.tilt: Verdict | None = None
        self.height: Verdict | None = None
        """Only if it is wrong. Its size is the factor that the ranges would need."""
        self.past: Verdict | None = None
        self.up: Array | None = None
        """The ground's normal along the robot's axes, if `tilt` is known."""

    def is_due(self, stamp: int) -> bool:
        return stamp >= self._due

    def remount(self, mount: Pose) -> None:
        """For a static mount. One that has been changed is judged anew."""
        if mount != self._mount:
            self._mount, self._due, self._count, self._confirmed = mount, 0, 0, False
            self._run.clear()
            self._all.clear()

    def look(
        self, stamp: int, image: RangeImage | None, mount: Pose, vertical: Array, travelled: float
    ) -> None:
        """`vertical` is odometry's along the robot's axes, and `travelled` the way so far."""
        self._count += 1
        last = self._run[-1].ground if self._run and self._confirmed else None
        ground = image and find_ground(image, mount, last)
        # A body that leans, by odometry, leaves the ground where it is.
        if ground and ground.tilt > LEVEL and angle_between(ground.up, vertical) < ANGLE.wrong:
            ground = None if angle_between(vertical, (0, 0, 1)) > LEVEL else ground
        if ground:
            if self._run and angle_between(ground.up, self._mean()) > LEVEL:
                self._run.clear()
            self._run.append(_Look(ground, travelled))
            self._all.append(ground.up)
            if len(self._run) >= _LOOKS:
                self._judge(stamp, mount.translation[2], travelled)
            del self._run[1 : -3 * _LOOKS]
        alert = self._thorough or self.height or (self.tilt and self.tilt.withholds)
        alert = alert or (ground and (ground.tilt > LEVEL or len(self._run) < _LOOKS))
        self._due = stamp + (0 if self._count < _LOOKS else _ALERT if alert else _RELAXED)

    def conclude(self) -> None:
        """The mean of all looks is free of the camber of any one road."""
        if self.tilt and self.up is not None:
            ups = np.array(self._all)
            if len(near := ups[ups @ self.up > math.cos(2 * LEVEL)]):
                self._state(near.mean(0), self.tilt.state)

    def _mean(self) -> Array:
        return np.mean([one.ground.up for one in self._run], axis=0)

    def _judge(self, stamp: int, height: float, travelled: float) -> None:
        up, grounds = self._mean(), [one.ground for one in self._run[-_LOOKS:]]
        tilt, old, first = angle_between(up, (0, 0, 1)), self.tilt, self._run[0]
        reached = travelled - first.travelled > first.ground.reach and first.ground.near
        certain = all(one.underfoot for one in grounds)
        certain &= tilt > OVERTURNED or not self._confirmed
        wrong = bool(old and old.withholds)
        if tilt > ANGLE.wrong and (certain or reached or wrong):
            self._since, self._confirmed = self._since if wrong else stamp, False
            self._state(up, State.WRONG)
        elif tilt < LEVEL:
            self.past = passed(old, stamp - self._since) if old and wrong else self.past
            self._confirmed = True
            self._state(up, State.GOOD)
            self._judge_height([one.plane.distance for one in grounds], height)

    def _state(self, up: Array, state: State) -> None:
        self.up = up / np.linalg.norm(up)
        error = levelling(self.up)
        self.tilt = tilt_verdict(self._name, error, "the ground") if state is State.WRONG else None
        if not self.tilt:
            angle = float(np.linalg.norm(vector_of(error)))
            text = f"{math.degrees(angle):.1f}° from the ground in roll and pitch"
            self.tilt = Verdict(self._name, Aspect.MOUNT, state, text, size=angle)

    def _judge_height(self, distances: list[float], height: float) -> None:
        self.height = None
        gross = max(distances) < _BURIED * height or min(distances) > height + _FLOATING
        if gross and height >= _MAST:
            distance = sorted(distances)[len(distances) // 2]
            text = f"the ground is {distance:.3g} below the LiDAR, which TF has {height:.3g} m high"
            size = height / distance
            self.height = Verdict(self._name, Aspect.UNITS, State.WRONG, text, "", True, size=size)


def tilt_verdict(name: str, error: Pose, witness: str) -> Verdict:
    return turned_mount(name, "the LiDAR", witness, vector_of(error))


def levelling(up: Array) -> Pose:
    """The least rotation that takes `up` to z. Upside down, all are alike, and it is a roll."""
    tilt = angle_between(up, (0, 0, 1))
    if tilt > math.pi - 2 * LEVEL:
        return levelling(up * (1, -1, -1)) @ turn((math.pi, 0, 0))
    return turn(np.array([up[1], -up[0], 0]) * tilt / max(math.hypot(up[0], up[1]), 1e-12))
