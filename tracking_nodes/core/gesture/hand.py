"""What `gesture` says about hands."""

from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Vector
from tracking_nodes.core.stream.readings import Boxes, Detection

PALM = 0.08
"""A hand's width in metres."""
NO_BOX = Box(0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Hand:
    id: str
    state: str
    score: float
    place: tuple[float, float]
    """The user's right and up: metres on a wall, and pixels for a camera alone."""
    box: Box = NO_BOX
    position: Vector | None = None


class GestureEvent(NamedTuple):
    hand: Hand
    name: str
    score: float


@dataclass(frozen=True)
class Gestured:
    stamp: int
    frame: str
    """The first scanner's, or without one the camera's."""
    present: tuple[Hand, ...]
    events: tuple[GestureEvent, ...]
    published: bool = True
    """Whether the hands go out. At a wall they do so with each scan, and not with pictures."""

    @property
    def hands(self) -> Boxes | None:
        found = (Detection(h.box, h.score, h.state, h.id, h.position) for h in self.present)
        return Boxes(self.stamp, self.frame, tuple(found)) if self.published else None

    @property
    def gestures(self) -> Boxes | None:
        found = (Detection(h.box, score, name, h.id, h.position) for h, name, score in self.events)
        return Boxes(self.stamp, self.frame, tuple(found)) if self.events else None
