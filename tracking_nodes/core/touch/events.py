"""What happens on the screen. Places are in screen units: 0 to 1, with y down."""

from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.core.touch.screen import Place

PRESS, MOVE, RELEASE, CLICK, DRAG = KINDS = ("press", "move", "release", "click", "drag")
FRAME = "screen"


class TouchEvent(NamedTuple):
    touch: int
    kind: str
    place: Place
    hand: str


class Cursor(NamedTuple):
    """A touch that is down."""

    touch: int
    place: Place
    velocity: Place = (0.0, 0.0)
    acceleration: float = 0.0
    """The signed change of speed per second."""


@dataclass(frozen=True)
class TouchFrame:
    """The events at one stamp, and the touches that are down after them."""

    stamp: int
    events: tuple[TouchEvent, ...]
    cursors: tuple[Cursor, ...] = ()

    def boxes(self) -> Boxes:
        detections = (
            Detection(Box(*event.place, 0.0, 0.0), label=event.kind, id=str(event.touch))
            for event in self.events
        )
        return Boxes(self.stamp, FRAME, tuple(detections))
