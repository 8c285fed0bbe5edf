"""What one step of `follower` comes to. Places on the floor are complex numbers, x + iy."""

import cmath
from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.geometry.pose import Pose

IDLE, FOLLOWING, BLOCKED = "idle", "following", "blocked"
WAITING, LOST, STALE = "waiting", "lost", "stale"


class Velocity(NamedTuple):
    speed: float = 0.0
    turn_rate: float = 0.0


class FloorPose(NamedTuple):
    place: complex = 0j
    heading: complex = 1 + 0j
    """Of unit length."""

    @classmethod
    def facing(cls, place: complex, direction: complex) -> "FloorPose":
        return cls(place, direction / abs(direction) if direction else 1 + 0j)

    @property
    def spatial(self) -> Pose:
        x, y = self.place.real, self.place.imag
        return Pose.from_rpy((x, y, 0), (0, 0, cmath.phase(self.heading)))


@dataclass(frozen=True)
class Followed:
    stamp: int
    frame: str
    """That of the objects."""
    state: str
    reason: str = ""
    """Why the robot does not follow."""
    id: str = ""
    """`fusion`'s id for the person at present. It may change while the person stays the same."""
    person: complex | None = None
    """Only while they are seen."""
    robot: FloorPose | None = None
    base_frame: str = ""
    command: Velocity | None = None
    """None while `cmd_vel` is off, or left to others because nobody is followed."""
    goal: FloorPose | None = None
    trail: tuple[complex, ...] = ()
