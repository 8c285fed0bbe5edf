"""Gestures, and touches on a wall."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from tracking_nodes.api.images import Pixels
from tracking_nodes.api.sensors import Camera, Scanner
from tracking_nodes.api.stepper import Stepper
from tracking_nodes.core.gesture.hand import Gestured, GestureEvent, Hand
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Scan
from tracking_nodes.core.touch.events import TouchEvent


@dataclass(frozen=True)
class Hands:
    """`Touch.update` takes it whole."""

    stamp: float
    hands: tuple[Hand, ...]
    gestures: tuple[GestureEvent, ...]
    """Those that have just ended."""
    reading: Boxes | None
    """What `gesture/hands` would carry."""

    @classmethod
    def of(cls, result: Gestured) -> "Hands":
        return cls(result.stamp / SECOND, result.present, result.events, result.hands)


class Gesture(Stepper):
    NODE = "gesture"

    def __init__(
        self,
        camera: Camera | CameraInfo | None = None,
        scanner: Scanner | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(**parameters)
        self._describe(camera, scanner)

    def update(
        self,
        image: Pixels | None = None,
        *,
        scan: ArrayLike | Scan | None = None,
        scan2: ArrayLike | Scan | None = None,
        stamp: float | None = None,
    ) -> Hands:
        """One sensor's reading in each call."""
        return Hands.of(self._step(stamp, image=image, scan=scan, scan2=scan2).result)

    def finish(self) -> tuple[GestureEvent, ...]:
        """The gestures that the end of the data cuts off from their closing pause."""
        self._pipeline.finish()
        return tuple(event for step in self._pipeline.flush() for event in step.result.events)


class Touch(Stepper):
    NODE = "touch"

    def update(self, hands: Hands | Boxes) -> tuple[TouchEvent, ...]:
        """Places run from 0 to 1 across the screen, with y down."""
        reading = hands.reading if isinstance(hands, Hands) else hands
        moments = self._step(None, hands=reading).result if reading else ()
        return tuple(event for moment in moments for event in moment.events)
