"""Compares the gyro's turns with the odometry on TF. On level ground, gravity shows none."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.gyro_fault import DEGREE
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.motion_check import LONGEST_PAUSE
from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import GyroOdometer
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.frozen import FrozenWatch
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.core.verdicts import Aspect, State, Verdict, withholds

_TRUSTED = 2.5
"""A ratio of turns. Up to it the wheels are blamed: a skid-steered robot's are often twice off."""
_PERIOD = SECOND // 50
"""Samples that come faster are not needed for strides, and are skipped."""
_FROZEN_PERIOD = SECOND // 5
"""Between the looks at whether the samples repeat."""
_IN_DEGREES = math.log(1.5)
"""The logarithm of the ratio within which a scale by odometry is that of degrees."""
_TIPPED = math.cos(math.radians(20))
"""Gravity speaks against a mount that would tip it further than this angle from the vertical."""
_ODOM = "odom"
_DEAD = Verdict("imu", Aspect.MOTION, State.WRONG, "the IMU sends only zeros", "check its driver")


class TurnCheck:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        comparison = MotionComparison(
            "imu",
            "the gyro",
            scaled="imu",
            scale_parameter="gyro_scale",
            trusted=_TRUSTED,
            withholds=False,
            gyro=True,
            values=values,
        )
        self._tree, self._rates = tree, GyroOdometer()
        self._odometry = OdometryCheck(tree, comparison, self._rates, thorough)
        self._odometry.check.pause = LONGEST_PAUSE
        self._frozen = FrozenWatch("imu", "the gyro")
        self._next = self._next_look = 0
        self._verdicts: list[Verdict] = []
        self._alive = False
        self.withholds = False
        self.in_degrees = False

    def add(self, imu: Imu, time: int, rate: Array) -> None:
        """`rate` is what the node takes for rad/s, and `time` when it was measured."""
        if time < self._next:
            return
        self._next = time + _PERIOD * 9 // 10
        self._rates.add(time, rate)
        if time < self._next_look:
            return
        self._next_look = time + _FROZEN_PERIOD
        self._alive = self._alive or bool(rate.any() or imu.acceleration.any())
        if self._odometry.update(imu.frame, _ODOM, time):
            self._verdicts = [self._judged(one, imu) for one in self._odometry.verdicts()]
        frozen = self._frozen.is_frozen(time, rate, lambda: self._unfelt(imu.frame, rate))
        self.withholds = frozen or withholds(self._verdicts)

    def conclude(self, imu: Imu) -> None:
        self._odometry.conclude()
        self._verdicts = [self._judged(one, imu) for one in self._odometry.verdicts()]

    def verdicts(self) -> list[Verdict]:
        dead = [_DEAD] if self._next_look and not self._alive else []
        return dead + self._verdicts + self._frozen.verdicts()

    def _judged(self, verdict: Verdict, imu: Imu) -> Verdict:
        """The orientation is the IMU's own, so a wrong mount does it no harm. Wrong rates do."""
        if verdict.state is not State.WRONG or verdict.sensor != "imu":
            return verdict
        if verdict.aspect is Aspect.UNITS and verdict.size:
            self.in_degrees = abs(math.log(verdict.size / DEGREE)) < _IN_DEGREES
            return verdict._replace(withholds=True)
        if verdict.aspect is Aspect.MOUNT and not self._gravity_agrees(verdict, imu):
            cure = "gravity agrees with TF, so set gyro_axes, or correct the odometry's turns"
            text = "the gyro's axes are swapped or negated against those of odometry"
            return Verdict("imu", Aspect.MOUNT, State.WRONG, text, cure, True, size=verdict.size)
        return verdict

    def _gravity_agrees(self, verdict: Verdict, imu: Imu) -> bool:
        """Whether the corrected mount leaves the accelerometer's up at least as upright."""
        if not verdict.error:
            return False
        tree, up = self._tree, imu.acceleration / (np.linalg.norm(imu.acceleration) or 1)
        with suppress(TransformError):
            root, owner, _ = find_body(tree, imu.frame, _ODOM)
            stamp = tree.newest(root) or 0
            body, mount = tree.lookup(owner, root, stamp), tree.lookup(root, imu.frame, stamp)
            before, after = (
                (body @ one @ mount).rotation_matrix[2] @ up for one in (Pose(), verdict.error)
            )
            return not after < min(before, _TIPPED)
        return True

    def _unfelt(self, frame: str, rate: Array) -> Pose | None:
        """Odometry's orientation, less the turn at this rate. A steady turn repeats it rightly."""
        with suppress(TransformError):
            root, owner, moving = find_body(self._tree, frame, _ODOM)
            if moving and (stamp := self._tree.newest(root)):
                seen = Pose(rotation=self._tree.lookup(owner, frame, stamp).rotation)
                return seen @ turn(-rate * (stamp / SECOND))
        return None
