"""Predicts the camera's turn from a gyro, and checks those predictions against what it then saw."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, unused_input
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import FASTEST, Turns, turn
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import Image, Imu
from tracking_nodes.core.stream.sample_clock import SampleClock

_LONGEST_STEP = SECOND // 5
"""Between samples, and from the last sample to the image."""
_MIN_RATE = 0.2
"""rad/s. A slower turn is hidden by the bias, and says nothing about the mount."""
_AGREED, _REFUTED = 0.3, 0.6
"""The predictions' error as a share of the turns."""
_DECAY = 0.95
"""Per frame with a turn, so that about the last 20 of them judge the gyro."""
_EVIDENCE = 0.05
"""Radians of recent turning that a judgement needs."""


class Turn(NamedTuple):
    last_view_from_view: Array
    """(3, 3)"""
    proven: bool
    """Whether the gyro has agreed with the camera so far. If not, it is only a fallback."""


class Gyro:
    def __init__(self) -> None:
        self._turns, self._clock = Turns(), SampleClock()
        self._last: Imu | None = None
        self._predicted: tuple[Pose, float] | None = None
        self._missed = self._turned = 0.0
        self._problem = ""
        self.view_from_imu: Array | None = None
        """As of the last prediction. None if the IMU is not to be used."""

    @property
    def state(self) -> str:
        if not self._last or self._problem:
            return "unused"
        if self._turned < _EVIDENCE or _AGREED <= self._missed / self._turned <= _REFUTED:
            return "unproven"
        return "used" if self._missed / self._turned < _AGREED else "refuted"

    def add(self, samples: Sequence[Imu]) -> list[Imu]:
        """Gives those that are sound and in order, with the stamps at which they were taken."""
        taken = []
        for imu in samples:
            if not math.hypot(*imu.rate) < FASTEST:
                continue
            if (time := self._clock.time_of(imu.stamp)) != imu.stamp:
                imu = replace(imu, stamp=time)
            last = self._last or imu
            gap = imu.stamp - last.stamp
            if abs(gap) > _LONGEST_STEP or imu.frame != last.frame:
                self._turns.clear()
            elif gap < 0:
                continue
            self._turns.add(imu.stamp, turn((last.rate + imu.rate) * (gap / SECOND / 2)))
            self._last = imu
            taken.append(imu)
        return taken

    def predict(
        self,
        tree: TransformTree,
        image: Image,
        camera_from_view: Pose,
        seen: int | None,
        offset: float,
    ) -> Turn | None:
        """The turn since the stamp `seen`. Nothing waits for samples, so the last one lasts.

        `offset` is the seconds by which the IMU stamps a moment later than the camera does.
        """
        self._predicted, self.view_from_imu, last = None, None, self._last
        if not last:
            return None
        ahead = image.stamp - last.stamp
        if abs(ahead) > _LONGEST_STEP:
            self._problem = "it has stopped or is on another clock; check it, or set imu.offset"
            return None
        try:
            imu_from_view = tree.lookup(last.frame, image.frame, image.stamp) @ camera_from_view
        except TransformError as error:
            self._problem = str(error)
            return None
        self._problem = ""
        state = self.state
        self.view_from_imu = None if state == "refuted" else imu_from_view.inverse().matrix
        if seen is None:
            return None
        start, end = (stamp + nanoseconds(offset) for stamp in (seen, image.stamp))
        if (since := self._turns.since(min(start, last.stamp))) is None:
            return None
        if until := self._turns.since(end):
            integrated = since @ until.inverse()
        else:
            integrated = since @ turn(last.rate * (end - max(start, last.stamp)) / SECOND)
        predicted = imu_from_view.inverse() @ integrated @ imu_from_view
        self._predicted = predicted, (image.stamp - seen) / SECOND
        return None if state == "refuted" else Turn(predicted.rotation_matrix, state == "used")

    def judge(self, step: Array | None) -> None:
        """`step` is the `last_view_from_view` that the camera found after the last prediction."""
        if self._predicted and step is not None:
            (predicted, seconds), seen = self._predicted, Pose.from_matrix(step)
            turned = max(Pose().distance(one)[1] for one in (predicted, seen))
            if turned > _MIN_RATE * seconds:
                self._turned = _DECAY * self._turned + turned
                self._missed = _DECAY * self._missed + predicted.distance(seen)[1]

    def diagnostics(self) -> list[Diagnostic]:
        cause = self._problem
        if self.state == "refuted":
            cause = "it turns otherwise than the camera; check its mount in TF, unit and stamps"
        return [unused_input("imu", cause, "the IMU")] if cause else []
