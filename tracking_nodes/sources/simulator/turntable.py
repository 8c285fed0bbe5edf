"""The paper's turntable, with an IMU at its centre: one axis at a time, 20 degrees at 0.5 Hz."""

import math

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Imu, Reading
from tracking_nodes.sources.simulator import imu
from tracking_nodes.sources.simulator.scheduled import ScheduledSource
from tracking_nodes.sources.source import Kind

NAME = "sim:turntable"

_RATE = 200
_SWING, _FREQUENCY = math.radians(20), 0.5


class Turntable(ScheduledSource):
    def __init__(self, rest: int = 4, swing: int = 20) -> None:
        """It rests, then swings about x, y and z in turn; both times are in even seconds."""
        super().__init__(NAME)
        self._rest, self._swing = rest, swing
        self.start = 1000 * SECOND
        self.end = self.start + (rest + 3 * swing) * SECOND
        self._stamps = range(self.start, self.end, SECOND // _RATE)
        self._add_topic(imu.TOPIC, Imu, self._stamps)

    def truth(self, frame: str) -> Trajectory | None:
        if frame != imu.FRAME:
            return None
        poses = [self._pose(stamp).matrix for stamp in self._stamps]
        return Trajectory(np.array(self._stamps, np.int64), np.array(poses))

    def _measure(self, topic: str, stamp: int, kind: Kind) -> Reading:
        return imu.sample(self._pose, stamp, _RATE, np.random.default_rng([5, stamp]))

    def _pose(self, stamp: int) -> Pose:
        """Each swing builds up and dies down within half a second, as a motor's must."""
        axis, time = divmod((stamp - self.start) / SECOND - self._rest, self._swing)
        reach = math.sin(math.pi * min(time, self._swing - time, 0.5))
        angle = _SWING * reach * math.sin(math.tau * _FREQUENCY * time)
        return turn(angle * (axis == index) for index in range(3))
