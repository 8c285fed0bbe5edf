"""How long a robot has moved and in which ways, by its odometry or by a gyro."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.estimation.strides import ANGULAR, LINEAR, MOVING
from tracking_nodes.core.geometry.body import is_world
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND

_STRIDE = SECOND // 2
"""Nanoseconds: the least time over which a speed is taken."""
_TURNING = 0.15
"""rad/s. A robot that holds its course stays below it."""
_ENOUGH, _ENOUGH_TURNS = 5.0, 4
"""Seconds of each kind of motion, and separate turns, after which most verdicts are in."""
_STRAIGHT, _TURN, _CHANGE = "drive straight ahead", "turn", "start and stop turning several times"


class Movement:
    """Times are arrivals, since the stamps are among the things in question."""

    def __init__(self) -> None:
        self.began: int | None = None
        self.seconds = 0.0
        self.span = 0
        """Nanoseconds from the first sample to the last."""
        self._first: int | None = None
        self._straight = self._turned = 0.0
        self._turns, self._turning = 0, False
        self._last: tuple[int, Pose] | None = None
        self._rates: deque[Array] = deque(maxlen=200)

    def add_pose(self, time: int, pose: Pose) -> None:
        if stride := self._stride(time, pose):
            self._add(time, stride[0], np.array(stride[1].distance(pose)) / stride[0])

    def add_rate(self, time: int, rate: Array) -> None:
        """The usual rate is taken for the bias, which in degrees would pass for a turn."""
        if (stride := self._stride(time, Pose())) and np.isfinite(rate).all():
            self._rates.append(rate)
            turn = np.linalg.norm(rate - np.median(self._rates, axis=0))
            self._add(time, stride[0], np.array([0, turn]))

    def wanted(self, straight: bool) -> list[str]:
        """The motions that are still missing. A gyro cannot tell of going `straight`."""
        missing = {
            _STRAIGHT: straight and self._straight < _ENOUGH,
            _TURN: self._turned < _ENOUGH,
            _CHANGE: self._turns < _ENOUGH_TURNS,
        }
        return [motion for motion, lacks in missing.items() if lacks]

    def _stride(self, time: int, pose: Pose) -> tuple[float, Pose] | None:
        """Its seconds and its first pose, if one ends now."""
        self._first = time if self._first is None else self._first
        self.span = time - self._first
        then, first = self._last = self._last or (time, pose)
        if time - then < _STRIDE:
            return None
        self._last = time, pose
        return (time - then) / SECOND, first

    def _add(self, time: int, seconds: float, speeds: Array) -> None:
        turning = bool(speeds[ANGULAR] > _TURNING)
        self._turns += turning and not self._turning
        self._turning = turning
        if (speeds > MOVING).any():
            self.began = time if self.began is None else self.began
            self.seconds += seconds
            self._turned += seconds * turning
            self._straight += seconds * bool(speeds[LINEAR] > MOVING[LINEAR] and not turning)


class RobotMovement:
    """Follows each edge of TF that could be the robot's odometry, and a gyro."""

    def __init__(self, odom_frames: Collection[str] = ()) -> None:
        self.tree, self.gyro = TransformTree(), Movement()
        self._odom_frames = odom_frames
        self.edges: dict[tuple[str, str], Movement] = {}
        self._has_gyro = False

    def add_edge(self, time: int, edge: Edge) -> None:
        """One that tf2 would refuse still shows where the odometry is meant to be."""
        key = edge.parent, edge.child
        if not edge.static and self._is_world(edge.parent) and not self._is_world(edge.child):
            self.edges[key] = self.edges.get(key) or Movement()
        with suppress(DataError):
            self.tree.add(edge := edge.checked())
            if key in self.edges:
                self.edges[key].add_pose(time, edge.parent_from_child)

    def add_rate(self, time: int, rate: Array) -> None:
        self._has_gyro = True
        self.gyro.add_rate(time, rate)

    def odometry(self, frames: Collection[str] = ()) -> tuple[str, str] | None:
        """Its parent and child: the edge that carries most of the sensors' `frames`."""
        above: list[str] = []
        for frame in frames:
            with suppress(TransformError):
                above += self.tree.ancestry(frame)

        def rank(edge: tuple[str, str]) -> tuple[int, bool, bool]:
            base = edge[1].rpartition("/")[2].startswith("base")
            return above.count(edge[1]), self.tree.is_parent(edge[1]), base

        return max((edge for edge in self.edges if any(rank(edge))), key=rank, default=None)

    def witness(self, frames: Collection[str] = ()) -> Movement | None:
        """The odometry, unless it is absent or stands still as the gyro turns."""
        if (edge := self.odometry(frames)) and (self.edges[edge].seconds or not self.gyro.seconds):
            return self.edges[edge]
        return self.gyro if self._has_gyro else None

    def wanted(self) -> list[str] | None:
        """None if nothing tells how the robot moves."""
        witness = self.witness()
        return witness.wanted(straight=witness is not self.gyro) if witness else None

    def _is_world(self, frame: str) -> bool:
        return frame in self._odom_frames or is_world(frame)
