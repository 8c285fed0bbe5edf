"""The `multi_tracker` capability: which frame a detection belongs to, and when tracks go out."""

from collections import deque
from itertools import pairwise

import numpy as np

from tracking_nodes.core.arrays import to_8bit
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.multi_tracking import kalman, topics
from tracking_nodes.core.multi_tracking.common_motion import ImageMotion
from tracking_nodes.core.multi_tracking.conversions import Conversions
from tracking_nodes.core.multi_tracking.history import FrameHistory, PastFrame
from tracking_nodes.core.multi_tracking.parameters import MultiTrackerParameters
from tracking_nodes.core.multi_tracking.track_steps import TrackSteps
from tracking_nodes.core.stamps import SECOND, nanoseconds, seconds_text
from tracking_nodes.core.stream.box_pixels import in_image_pixels
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Detection, Image

_SAME_FRAME = SECOND // 200
"""Nanoseconds by which boxes may be ahead of their image, after the rounding of stamps."""
_NEAR_FRAME = SECOND // 10
"""Nanoseconds by which they may be before the oldest image kept, if theirs was skipped."""
_CAMERA_SILENCE = SECOND
"""Nanoseconds of detections without an image, after which the boxes alone are tracked."""
_MOST_EARLY = 100
"""Arrays that wait for their images."""
_UNSTAMPED_PERIOD = SECOND // 30
"""Nanoseconds taken to lie between frames that have no stamps."""


class MultiTracker(Capability[Boxes | None]):
    """A step gives None if its detections go out with an image's tracks."""

    NAME = "multi_tracker"
    PARAMETERS = MultiTrackerParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    parameters: MultiTrackerParameters

    def __init__(self, parameters: MultiTrackerParameters) -> None:
        super().__init__(parameters)
        self.reset()

    def reset(self) -> None:
        self._steps, self._conversions = TrackSteps(self.parameters), Conversions()
        self._history, self._camera = FrameHistory(), ImageMotion()
        self._early: deque[Boxes] = deque(maxlen=_MOST_EARLY)
        self._first_unanswered: int | None = None
        """The stamp of the first detections since the last image."""
        self._detected: int | None = None
        """The stamp of the last frame that had detections, or else of the first frame."""
        self._delay = 0
        self._notice = ""

    def reconfigure(self, parameters: MultiTrackerParameters, changed: set[str]) -> None:
        self.parameters = self._steps.parameters = parameters

    def ignores(self, name: str) -> bool:
        return name == topics.IMAGE.name and not self.parameters.use_image

    def process(self, inputs: SyncedInputs) -> Boxes | None:
        if image := inputs.get(topics.IMAGE):
            self._take_image(image)
        elif self._camera_runs(inputs.trigger.stamp):
            self._early.append(inputs[topics.DETECTIONS])
            self._use_due_detections()
            return None
        else:
            while self._early:
                self._take_boxes_alone(self._early.popleft())
            self._take_boxes_alone(inputs[topics.DETECTIONS])
        return Boxes(inputs.trigger.stamp, inputs.trigger.frame, self.tracks())

    def tracks(self) -> tuple[Detection, ...]:
        """Those to publish for the newest frame."""
        frames = self._history.frames
        return self._conversions.published(frames[-1].tracks) if frames else ()

    def diagnostics(self) -> list[Diagnostic]:
        if not self._history.frames:
            return []
        newest = self._history.frames[-1]
        means = "boxes alone" if newest.pixels is None else "boxes and images"
        found = [Diagnostic(Level.OK, "tracks", f"{len(self.tracks())} in view, from {means}")]
        if problem := self._notice or self._why_undetected(newest.stamp):
            found.append(Diagnostic(Level.WARN, "detections", problem))
        return found

    def figures(self) -> dict[str, object]:
        return {"identities": self._steps.identities, "delay_ms": round(self._delay / 1e6)}

    @classmethod
    def warm_up(cls) -> None:
        tracker = cls(MultiTrackerParameters())
        pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
        for stamp in range(1, 4):
            tracker.process(SyncedInputs(Boxes(stamp, "", (Detection(Box(16, 16, 32, 32)),))))
            tracker.process(SyncedInputs(Image(stamp, "", pixels)))

    def _camera_runs(self, stamp: int) -> bool:
        frames = self._history.frames
        if self._first_unanswered is None:
            self._first_unanswered = stamp
        expected = topics.IMAGE.name in self.topics and self.parameters.use_image
        ran = frames[-1].pixels is not None if frames else expected
        return ran and stamp - self._first_unanswered <= _CAMERA_SILENCE

    def _take_image(self, image: Image) -> None:
        pixels, frames = to_8bit(image.pixels), self._history.frames
        boxes = kalman.boxes_of(frames[-1].tracks) if frames else np.empty((0, 4))
        self._advance(PastFrame(image.stamp, pixels, self._camera.measure(pixels, boxes)))
        self._first_unanswered = None
        self._use_due_detections()

    def _take_boxes_alone(self, boxes: Boxes) -> None:
        self._camera.forget()
        self._advance(frame := PastFrame(boxes.stamp))
        self._detect(frame, boxes)

    def _advance(self, frame: PastFrame) -> None:
        if frames := self._history.frames:
            frame.stamp = frame.stamp or frames[-1].stamp + _UNSTAMPED_PERIOD
            self._steps.carry(frames[-1], frame)
        else:
            self._detected = frame.stamp
        self._history.add(frame)

    def _use_due_detections(self) -> None:
        frames = self._history.frames
        while frames and self._early and self._early[0].stamp <= frames[-1].stamp + _SAME_FRAME:
            try:
                self._use_at_own_frame(self._early.popleft())
            except DataError as error:
                self._notice = f"detections is not used: {error}"

    def _use_at_own_frame(self, boxes: Boxes) -> None:
        """Goes back to the image that they were found in, and carries the tracks forward again."""
        kept = self._history.frames
        stamp, newest = boxes.stamp or kept[-1].stamp, kept[-1]
        self._delay = max(newest.stamp - stamp, 0)
        if stamp < kept[0].stamp - _NEAR_FRAME:
            raise DataError(
                f"it is {seconds_text(self._delay, 1)} s behind image, further than images are "
                "kept; use a faster detector, or set detections.offset if the clocks differ"
            )
        if newest.pixels is not None:
            height, width = newest.pixels.shape[:2]
            boxes = in_image_pixels(boxes, width, height, self.topics.get("image", ""))
        frames = self._history.rewind(stamp)
        self._detect(frames[0], boxes)
        for before, frame in pairwise(frames):
            self._steps.carry(before, frame)

    def _detect(self, frame: PastFrame, boxes: Boxes) -> None:
        self._steps.detect(frame, self._conversions.table_of(boxes, self.parameters.min_score))
        self._detected, self._notice = frame.stamp, ""

    def _why_undetected(self, now: int) -> str:
        if self._detected is None or now - self._detected <= nanoseconds(self.parameters.max_age):
            return ""
        if self._early:
            lead = seconds_text(self._early[-1].stamp - now, 1)
            return f"detections is stamped {lead} s ahead of image; set detections.offset"
        return "no detections for longer than max_age; start a detector, or remap detections"
