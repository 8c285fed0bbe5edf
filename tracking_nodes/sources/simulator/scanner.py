"""The model of every simulated planar scanner: its beams, their timing, and its errors.

A scene only supplies the true range along each beam.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.sources.simulator import raycast
from tracking_nodes.sources.simulator.shapes import Shape, table

FRAME = "laser"

Cast = Callable[[Array, Array], Array]
"""The true ranges, given the beams' directions (n, 2) and their seconds after the stamp."""


@dataclass(frozen=True)
class Scanner:
    """Lengths are in metres. The defaults are those of a cheap spinning scanner."""

    rate: float = 5.0
    reach: float = 6.0
    nearest: float = 0.1
    beams: tuple[int, int] = (355, 365)
    """The fewest and the most in a scan."""
    span: float = math.tau
    """Radians that the beams cover."""
    clockwise: bool = False
    """Whether the angles in a scan fall."""
    reversed: bool = False
    """Whether the last ray of a scan is measured first, as Slamtec's driver has it."""
    instant: bool = False
    noise: float = 0.01
    dropout: float = 0.01
    """The share of the beams that return nothing."""
    dust: float = 0.0
    """The share of the beams that return from somewhere short of their target."""

    def scan(self, cast: Cast, stamp: int, random: np.random.Generator, frame: str = FRAME) -> Scan:
        count = int(random.integers(*self.beams, endpoint=True))
        sense = -1 if self.clockwise else 1
        first, step = -sense * self.span / 2, sense * self.span / (count - (self.span < math.tau))
        increment = 0.0 if self.instant else 1 / (self.rate * count)
        angles, delays = first + step * np.arange(count), increment * np.arange(count)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        ranges = cast(directions, delays[::-1] if self.reversed else delays)
        ranges = ranges + random.normal(0, self.noise, count)
        chance = random.random(count)
        dusty = chance < self.dust
        ranges[dusty] *= chance[dusty] / self.dust
        # Dust takes the lowest chances, so with dust a dropout takes the highest.
        dropped = (1 - chance if self.dust else chance) < self.dropout
        ranges[(ranges > self.reach) | dropped] = np.inf
        return Scan(
            stamp,
            frame,
            ranges.astype(np.float32),
            first,
            step,
            increment,
            self.nearest,
            self.reach,
        )


_ROOM_SCANNER = Scanner(reach=12.0, beams=(720, 720), instant=True, dropout=0.005)


def scan(
    shapes: list[Shape], scene_from_laser: Pose, stamp: int, random: np.random.Generator
) -> Scan:
    """Of solids, all round and in an instant."""

    def cast(directions: Array, delays: Array) -> Array:
        rays = np.pad(directions, ((0, 0), (0, 1))) @ scene_from_laser.rotation_matrix.T
        windows = np.tile([0, 1, 0, len(rays)], (len(shapes), 1))
        origin = np.array(scene_from_laser.translation)
        return raycast.cast(table(shapes), windows, origin, rays[None])[0][0]

    return _ROOM_SCANNER.scan(cast, stamp, random)


def wall_ranges(start: Array, end: Array) -> Array:
    """Where rays along the real axis meet walls with these complex ends. Infinite for a miss."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ranges = start.real + (end.real - start.real) * start.imag / (start.imag - end.imag)
    return np.where((start.imag * end.imag <= 0) & (ranges > 0), ranges, np.inf)
