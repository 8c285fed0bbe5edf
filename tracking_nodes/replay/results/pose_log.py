"""Odometry's poses, gathered for a trajectory file."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.body import UNSCALED
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stream.readings import Odometry


class PoseLog:
    """One file holds one frame's poses in order of time, so a rewind or new frames restart it."""

    def __init__(self) -> None:
        self.frame = self.child = ""
        self.left_out = 0
        self._stamps: list[int] = []
        self._poses: list[Array] = []

    @property
    def metric(self) -> bool:
        return not self.frame.endswith(UNSCALED)

    def continues(self, odometry: Odometry) -> bool:
        return not self._stamps or (
            odometry.stamp >= self._stamps[-1]
            and (odometry.frame, odometry.child) == (self.frame, self.child)
        )

    def add(self, odometry: Odometry) -> None:
        if not self.continues(odometry):
            self.left_out += len(self._stamps)
            self._stamps, self._poses = [], []
        self.frame, self.child = odometry.frame, odometry.child
        self._stamps.append(odometry.stamp)
        self._poses.append(odometry.pose.matrix)

    def trajectory(self) -> Trajectory:
        return Trajectory(np.array(self._stamps, np.int64), np.array(self._poses).reshape(-1, 4, 4))

    def notes(self, file: str) -> list[str]:
        if not self.left_out:
            return []
        return [
            f"{file} leaves out the first {self.left_out} poses, after which time went back "
            "or odometry changed its frames"
        ]
