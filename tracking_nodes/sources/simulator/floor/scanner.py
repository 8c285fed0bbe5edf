"""A cheap spinning scanner, whose rays are measured one after another as the robot moves."""

import math
from dataclasses import dataclass, field

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.sources.simulator.floor.route import Route
from tracking_nodes.sources.simulator.range_noise import noisy_ranges

FRAME = "laser"


@dataclass(frozen=True)
class Scanner:
    mount: Pose = field(default_factory=lambda: Pose((0.1, 0.0, 0.2)))
    rate: float = 5.0
    reach: float = 6.0
    beams: tuple[int, int] = (355, 365)
    """The fewest and the most in a scan."""
    clockwise: bool = False
    """Whether the angles in a scan fall."""
    reversed: bool = False
    """Whether the last ray of a scan is measured first, as Slamtec's driver has it."""
    instant: bool = False
    noise: float = 0.01
    dropout: float = 0.01

    def scan(
        self, walls: Array, route: Route, time: float, stamp: int, random: np.random.Generator
    ) -> Scan:
        count = int(random.integers(*self.beams, endpoint=True))
        first, step = np.multiply(
            (-math.pi, math.tau / count), -1 if self.clockwise else 1
        ).tolist()
        increment = 0.0 if self.instant else 1 / (self.rate * count)
        delays = increment * np.arange(count)
        x, y, yaw = route.at(time + (delays[::-1] if self.reversed else delays)).T
        angles, heading = first + step * np.arange(count), np.exp(1j * yaw)
        rays = (1, 1j) @ self.mount.rotation_matrix[:2, :2] @ [np.cos(angles), np.sin(angles)]
        origins = x + 1j * y + heading * complex(*self.mount.translation[:2])
        ranges = self._cast(walls @ (1, 1j), origins, heading * rays)
        ranges = noisy_ranges(ranges, random, self.noise, self.reach, self.dropout)
        return Scan(stamp, FRAME, ranges, first, step, increment, 0.1, self.reach)

    def _cast(self, walls: Array, origins: Array, rays: Array) -> Array:
        """Places and directions are complex numbers."""
        spare = np.abs(walls.mean(axis=1) - origins[0]) - np.abs(walls[:, 1] - walls[:, 0]) / 2
        near = walls[spare < self.reach + 1]
        # As each ray sees them: it runs along the real axis.
        start, end = ((near[:, side, None] - origins) * rays.conj() for side in (0, 1))
        with np.errstate(divide="ignore", invalid="ignore"):
            ranges = start.real + (end.real - start.real) * start.imag / (start.imag - end.imag)
        crossed = (start.imag * end.imag <= 0) & (ranges > 0)
        return np.where(crossed, ranges, np.inf).min(axis=0, initial=np.inf)
