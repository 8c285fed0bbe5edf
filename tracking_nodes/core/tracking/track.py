"""One target's identity and state, in images whose size and colours may change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.follower import Follower
from tracking_nodes.core.tracking.parameters import State, TrackerParameters
from tracking_nodes.core.tracking.redetection import Redetector


@dataclass(frozen=True)
class TrackedTarget:
    id: str
    label: str
    box: Box
    """The best guess, even when lost."""
    score: float
    state: State


class TargetTrack:
    def __init__(
        self, parameters: TrackerParameters, target: TrackedTarget, stamp: int, pixels: Array
    ) -> None:
        self.target = target
        self.seen = stamp
        """When it was last not lost."""
        self.detected = False
        """Whether a detector chose it, and not a user."""
        self._state = parameters.state
        self._shape = pixels.shape
        self._follower = Follower(
            parameters.start_algorithm(pixels, target.box),
            Redetector(pixels, target.box) if parameters.redetect else None,
            target.box,
            stamp,
            (parameters.lost_below, parameters.uncertain_below),
        )

    def follow(self, stamp: int, pixels: Array, taken: Sequence[Box] = ()) -> None:
        """`taken` are the boxes of other targets."""
        height, width = self._shape[:2]
        across, down = pixels.shape[1] / width, pixels.shape[0] / height
        if (across, down) != (1, 1):
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        if pixels.shape != self._shape:
            pixels = to_grey(pixels) if pixels.ndim == 3 else canvas_of(pixels)
        taken = [_scaled(box, 1 / across, 1 / down) for box in taken]
        score = self._follower.update(pixels, stamp, taken)
        box, state = _scaled(self._follower.box, across, down), self._state(score)
        self.target = replace(self.target, box=box, score=score, state=state)
        if state is not State.LOST:
            self.seen = stamp


def _scaled(box: Box, across: float, down: float) -> Box:
    return Box(box.x * across, box.y * down, box.w * across, box.h * down)
