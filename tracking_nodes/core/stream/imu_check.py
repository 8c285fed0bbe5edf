"""Compares a gyro's turns with those that a camera's or a LiDAR's own odometry sees."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.motion_check import MotionCheck
from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import GyroOdometer, PoseOdometer
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.core.verdicts import Aspect, State, Verdict


class ImuCheck:
    def __init__(
        self,
        tree: TransformTree,
        sensor: str,
        called: str,
        values: Mapping[str, Any],
        thorough: bool,
    ) -> None:
        """`sensor` is the other sensor's input, and `called` its name in a sentence."""
        self._tree, self._sensor = tree, sensor
        self.turns, self._rates = PoseOdometer(), GyroOdometer()
        """The other sensor's path, as that of the robot's root. The caller adds to it."""
        comparison = MotionComparison(
            "imu",
            "the gyro",
            called,
            scaled="imu",
            scale_parameter="gyro_scale",
            withholds=False,
            gyro=True,
            values=values,
        )
        self._check = MotionCheck(comparison, self._rates, self.turns)
        self._check.thorough = thorough
        self.frame = self._root = ""
        """The IMU's, once it has sent a sample."""

    @property
    def refuted(self) -> bool:
        return any(self._check.wrong("imu", one) for one in (Aspect.UNITS, Aspect.MOUNT))

    def add_samples(self, samples: Sequence[Imu]) -> None:
        for imu in samples:
            if math.isfinite(sum(imu.rate.tolist())):
                self._rates.add(imu.stamp, imu.rate)
                self.frame = imu.frame

    def update(self, root: str, stamp: int) -> None:
        self._root = root
        if self.frame and self._check.is_due(stamp):
            with suppress(TransformError):
                self._check.remount(self._tree.lookup(root, self.frame, stamp), stamp)
                self._check.test(stamp)

    def conclude(self) -> None:
        if self._check.fit:
            self._check.conclude(self._rates.newest or 0)

    def verdicts(self, known: Sequence[Verdict]) -> list[Verdict]:
        """The gyro is not blamed for what is `known` to be the other sensor's fault."""
        if not self._tree.joins(self.frame, self._root):
            return []
        wrong = (one for one in known if one.state is State.WRONG)
        faults = {one.aspect for one in wrong if one.sensor == self._sensor}
        found = (one for one in self._check.verdicts() if one.aspect not in faults)
        return [with_mount(one, self._tree, self._root, self.frame) for one in found]
