"""What `gesture` says about hands."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.gesture.bindings import Binding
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
    """The user's right and up: metres on a wall, or pixels less the camera's own motion."""
    box: Box = NO_BOX
    position: Vector | None = None


class GestureEvent(NamedTuple):
    hand: Hand
    name: str
    score: float


class PoseEvent(NamedTuple):
    hand: Hand
    name: str
    direction: str = ""
    """For `point`: one of `labels.DIRECTIONS`, as the user sees it."""
    vector: Vector | None = None
    """For `point`: the finger's unit vector in the camera's frame."""

    @property
    def detection(self) -> Detection:
        """The x axis of its orientation lies along the finger."""
        hand, orientation = self.hand, None
        if self.vector:
            x, y, z = self.vector
            angles = (0, -math.asin(min(max(z, -1), 1)), math.atan2(y, x))
            orientation = Pose.from_rpy((0, 0, 0), angles).rotation
        return Detection(hand.box, hand.score, self.name, hand.id, hand.position, orientation)


@dataclass(frozen=True)
class Gestured:
    stamp: int
    frame: str
    """The first scanner's, or without one the camera's."""
    present: tuple[Hand, ...]
    events: tuple[GestureEvent, ...]
    published: bool = True
    """Whether the hands go out. At a wall they do so with each scan, and not with pictures."""
    poses: tuple[PoseEvent, ...] = ()
    actions: tuple[Binding, ...] = ()
    """The bindings that are due."""

    @property
    def hands(self) -> Boxes | None:
        found = (Detection(h.box, h.score, h.state, h.id, h.position) for h in self.present)
        return Boxes(self.stamp, self.frame, tuple(found)) if self.published else None

    @property
    def gestures(self) -> Boxes | None:
        found = (Detection(h.box, score, name, h.id, h.position) for h, name, score in self.events)
        return Boxes(self.stamp, self.frame, tuple(found)) if self.events else None

    @property
    def held(self) -> Boxes | None:
        found = tuple(pose.detection for pose in self.poses)
        return Boxes(self.stamp, self.frame, found) if found else None
