"""Gestures, and touches on a wall."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from tracking_nodes.api.images import Pixels
from tracking_nodes.api.sensors import CAMERA, LIDAR, Camera, Scanner
from tracking_nodes.api.stepper import Stepper
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.gesture.bindings import Binding
from tracking_nodes.core.gesture.hand import Gestured, GestureEvent, Hand, PoseEvent
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Cloud, Depth, Scan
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
    poses: tuple[PoseEvent, ...] = ()
    """Those that have just been held for long enough."""
    actions: tuple[Binding, ...] = ()
    """The rows of `bindings_file` that are due. Acting on them is left to the caller."""

    @classmethod
    def of(cls, result: Gestured) -> "Hands":
        return cls(
            result.stamp / SECOND,
            result.present,
            result.events,
            result.hands,
            result.poses,
            result.actions,
        )


class Gesture(Stepper):
    NODE = "gesture"

    def __init__(
        self,
        camera: Camera | CameraInfo | None = None,
        scanner: Scanner | None = None,
        *,
        camera_mount: ArrayLike | None = None,
        lidar_mount: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        """Mounts are poses in `base_link`. `points` need both."""
        super().__init__(**parameters)
        self._describe(camera, scanner, {CAMERA: camera_mount, LIDAR: lidar_mount})

    def update(
        self,
        image: Pixels | None = None,
        *,
        scan: ArrayLike | Scan | None = None,
        scan2: ArrayLike | Scan | None = None,
        depth: ArrayLike | Depth | None = None,
        points: ArrayLike | Cloud | None = None,
        stamp: float | None = None,
    ) -> Hands:
        """One image or scan in each call. `depth` in metres, or `points`, may go with an image."""
        if image is None and not (depth is None and points is None):
            raise DataError("depth and points are used only with an image")
        step = self._step(stamp, image=image, scan=scan, scan2=scan2, depth=depth, points=points)
        return Hands.of(step.result)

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
