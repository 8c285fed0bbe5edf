"""A drive over a floor as a source. Each reading is the same however the source is read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.planar import Planar, to_matrices
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import Reading, Scan, Transforms
from tracking_nodes.sources.simulator.floor.route import Route
from tracking_nodes.sources.simulator.scanner import FRAME, Scanner, wall_ranges
from tracking_nodes.sources.simulator.scheduled import ScheduledSource
from tracking_nodes.sources.truth import carried

BASE = "base_link"

_START = 1_000 * SECOND
_WHEEL_PERIOD = SECOND // 10


@dataclass(frozen=True)
class WheelErrors:
    """Wheels, whose readings are so many times the truth, and noisy."""

    scale: float = 1.01
    turn_scale: float = 0.98
    slip: float = 0.0
    """One more share that they overstate the way by, while the robot heads along +x."""


@dataclass(frozen=True, eq=False)
class Tour:
    walls: Array
    """(n, 2, 2): the ends of each."""
    route: Route
    scanner: Scanner = field(default_factory=Scanner)
    odometer: WheelErrors | None = field(default_factory=WheelErrors)
    seed: int = 0
    mount: Pose = field(default_factory=lambda: Pose((0.1, 0.0, 0.2)))
    """The scanner's, on the robot."""

    def scan(self, time: float, stamp: int, random: np.random.Generator) -> Scan:
        return self.scanner.scan(partial(self._cast, time), stamp, random)

    def _cast(self, time: float, directions: Array, delays: Array) -> Array:
        """Each ray starts where the robot then is. Places and directions are complex numbers."""
        x, y, yaw = self.route.at(time + delays).T
        walls, heading = self.walls @ (1, 1j), np.exp(1j * yaw)
        rays = heading * ((1, 1j) @ self.mount.rotation_matrix[:2, :2] @ directions.T)
        origins = x + 1j * y + heading * complex(*self.mount.translation[:2])
        spare = np.abs(walls.mean(axis=1) - origins[0]) - np.abs(walls[:, 1] - walls[:, 0]) / 2
        near = walls[spare < self.scanner.reach + 1]
        # As each ray sees them: it runs along the real axis.
        start, end = ((near[:, side, None] - origins) * rays.conj() for side in (0, 1))
        return wall_ranges(start, end).min(axis=0, initial=np.inf)


class Floor(ScheduledSource):
    def __init__(self, name: str, tour: Tour) -> None:
        super().__init__(name)
        self.tour = tour
        self.start, self.end = _START, _START + nanoseconds(tour.route.seconds)
        self._mounts = (Edge(BASE, FRAME, tour.mount),)
        period = nanoseconds(1 / tour.scanner.rate)
        self._stamps = {
            "/tf_static": range(_START, _START + 1),
            "/tf": range(_START, self.end + 1 if tour.odometer else 0, _WHEEL_PERIOD),
            "/scan": range(_START, self.end - period - _WHEEL_PERIOD, period),
        }
        self._odometry = self._roll(tour.odometer) if tour.odometer else []
        for topic, stamps in self._stamps.items():
            kind = Scan if topic == "/scan" else Transforms
            if stamps:
                self._add_topic(topic, kind, stamps)

    def truth(self, frame: str) -> Trajectory | None:
        stamps = np.array(self._stamps["/scan"])
        return carried(
            Trajectory(stamps, to_matrices(self.poses(stamps))), BASE, self._mounts, frame
        )

    def poses(self, stamps: Sequence[int] | Array) -> Array:
        """The true ones (n, 3). For scoring, never for nodes."""
        return self.tour.route.at((np.asarray(stamps) - _START) / SECOND)

    def _roll(self, odometer: WheelErrors) -> list[Planar]:
        random = np.random.default_rng(self.tour.seed)
        true = [Planar(*pose) for pose in self.poses(self._stamps["/tf"]).tolist()]
        poses = [Planar()]
        for before, after in pairwise(true):
            step = before.to(after)
            scale = odometer.scale + odometer.slip * (math.cos(before.yaw) > 0.9)
            x, y, _ = step.times(random.normal(scale, 0.02))
            turn = step.yaw * random.normal(odometer.turn_scale, 0.03)
            poses.append(poses[-1] @ Planar(x, y, turn + step.length * random.normal(0.005, 0.02)))
        return poses

    def _measure(self, topic: str, stamp: int, kind: type[Reading]) -> Reading:
        if topic == "/scan":
            random = np.random.default_rng([self.tour.seed, stamp])
            return self.tour.scan((stamp - _START) / SECOND, stamp, random)
        if topic == "/tf_static":
            return Transforms(stamp, "", self._mounts)
        pose = self._odometry[self._stamps["/tf"].index(stamp)].spatial
        return Transforms(stamp, "", (Edge("odom", BASE, pose, stamp, static=False),))
