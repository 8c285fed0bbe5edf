"""Identities for a detector's boxes."""

from tracking_nodes.api.arrays import reading_of
from tracking_nodes.api.images import BoxList, Pixels
from tracking_nodes.api.sensors import CAMERA
from tracking_nodes.api.stepper import Stepper
from tracking_nodes.core.stream.readings import Boxes, Detection


class MultiTracker(Stepper):
    NODE = "multi_tracker"

    def update(
        self,
        image: Pixels | None = None,
        *,
        detections: BoxList | None = None,
        stamp: float | None = None,
    ) -> tuple[Detection, ...]:
        """The tracks of the newest frame, each with its `id`. Give an image, detections or both.

        Leave `detections` out where the detector has not run; an empty list says that it saw
        nothing. Pass late ones alone, with the stamp of the image that they were found in.
        """
        if image is not None and detections is not None:
            self._connect({"image": image})
            boxes = reading_of(detections, Boxes, self._stamp(image, stamp), CAMERA, None)
            self._step(None, detections=boxes)
            # The two steps are one frame.
            self._unstamped -= 1
            detections = None
        step = self._step(stamp, image=image, detections=detections)
        return step.result.detections if step.result else self._capability.tracks()
