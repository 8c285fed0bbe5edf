"""The capabilities that need only a camera's images. Boxes are x, y, w, h in pixels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from tracking_nodes.api.sensors import Camera
from tracking_nodes.api.stepper import Stepper
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Detection, Image, PoseEstimate

Pixels = ArrayLike | Image
"""Grey (h, w) or BGR (h, w, 3), or a source's reading."""
BoxList = Iterable[Sequence[float] | Detection] | Boxes


@dataclass(frozen=True)
class Target:
    id: str
    label: str
    box: Box
    """The best guess, even when lost."""
    score: float
    state: str
    """`tracking`, `uncertain` or `lost`."""


class Tracker(Stepper):
    NODE = "tracker"

    targets: tuple[Target, ...] = ()
    """All of them, after the last call."""

    def start(self, image: Pixels, *boxes: Sequence[float], stamp: float | None = None) -> Target:
        """Replaces the targets by these, and gives the first."""
        target = self.update(image, start=boxes, stamp=stamp)
        refusal = [one.text for one in self._capability.diagnostics() if one.subject == "start"]
        if refusal or not target:
            raise DataError(refusal[0] if refusal else "start needs a box")
        return target

    def update(
        self,
        image: Pixels,
        *,
        start: BoxList | None = None,
        detections: BoxList | None = None,
        stamp: float | None = None,
    ) -> Target | None:
        """The first target, or None before a start."""
        tracked = self._step(stamp, image=image, start=start, detections=detections).result
        self.targets = tuple(
            Target(one.id, one.label, one.box, float(one.score), one.state.value)
            for one in tracked.targets
        )
        return next(iter(self.targets), None)


@dataclass(frozen=True, eq=False)
class Movers:
    detections: tuple[Detection, ...]
    """Best first."""
    mask: Array
    """At the image's size: 255 where something moves."""
    view: str


class MotionDetector(Stepper):
    NODE = "motion_detector"

    def update(self, image: Pixels, *, stamp: float | None = None) -> Movers:
        motion = self._step(stamp, image=image).result
        return Movers(motion.detections, motion.mask().pixels, motion.view.value)


class Detector(Stepper):
    """`Detector(model="coco", classes=["person"])` finds people; without `model`, the demo's."""

    NODE = "detector"

    def __init__(self, camera: Camera | CameraInfo | None = None, **parameters: Any) -> None:
        super().__init__(**parameters)
        self._describe(camera)

    @property
    def labels(self) -> tuple[str, ...]:
        """All that the model knows, from which `classes` chooses."""
        return self._capability.model.labels

    def update(
        self,
        image: Pixels,
        *,
        target_pose: ArrayLike | PoseEstimate | None = None,
        stamp: float | None = None,
    ) -> tuple[Detection, ...]:
        """Best first. A 4x4 `target_pose` is in the camera's frame."""
        if target_pose is not None and self._capability.ignores("target_pose"):
            raise DataError("target_pose helps only a model from `tracking-nodes train`")
        if target_pose is not None and "camera_info" not in self._capability.topics:
            raise DataError("target_pose needs the focal length; give Detector a camera")
        return self._step(stamp, image=image, target_pose=target_pose).result.boxes.detections


class Sky(Stepper):
    NODE = "sky"

    def update(self, image: Pixels, *, stamp: float | None = None) -> tuple[Detection, ...]:
        """Those labelled `target` have their track's id; a `streak` has none."""
        return self._step(stamp, image=image).result.boxes().detections
