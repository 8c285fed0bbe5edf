"""One target's identity and state, in images whose size and colours may change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.confirmation import Confirmation
from tracking_nodes.core.tracking.follower import Follower
from tracking_nodes.core.tracking.parameters import State, TrackerParameters
from tracking_nodes.core.tracking.redetection import Redetector
from tracking_nodes.core.tracking.score import CueMeter, probability


@dataclass(frozen=True)
class TrackedTarget:
    id: str
    label: str
    box: Box
    """The best guess, even when lost."""
    score: float
    """The probability that the box is on the target."""
    state: State
    match: float = 1.0
    """How well the image fits the algorithm's model, where 1 is as usual. It decides the state."""


class TargetTrack:
    def __init__(
        self,
        parameters: TrackerParameters,
        target: TrackedTarget,
        stamp: int,
        pixels: Array,
        detected: bool = False,
    ) -> None:
        """`detected` says that a detector chose the target, and not a user."""
        self._target = target
        self.seen = stamp
        """When it was last not lost."""
        self.updated = stamp
        """When the algorithm last ran."""
        self.confirmation = Confirmation(stamp, target.box, target.label) if detected else None
        self.meter = CueMeter(pixels, target.box)
        self._state, self._algorithm = parameters.state, parameters.algorithm
        self._shape = pixels.shape
        self._follower = Follower(
            parameters.start_algorithm(pixels, target.box),
            Redetector(pixels, target.box) if parameters.redetect else None,
            target.box,
            stamp,
            (parameters.lost_below, parameters.uncertain_below),
        )

    @property
    def target(self) -> TrackedTarget:
        """A detector's target is right only if the box that started it was."""
        if not self.confirmation:
            return self._target
        return replace(self._target, score=self._target.score * self.confirmation.probability)

    def shift(self, stamp: int, pixels: Array) -> bool:
        """Instead of `follow`, if the target's picture has not changed. Its scores then stand."""
        if pixels.shape != self._shape or not self._follower.shift(pixels, stamp):
            return False
        self._record(stamp, replace(self._target, box=self._follower.box))
        return True

    def follow(
        self, stamp: int, pixels: Array, taken: Sequence[Box] = (), shifts: bool = False
    ) -> None:
        """`taken` are the boxes of other targets. `shifts` says that `shift` may come next."""
        height, width = self._shape[:2]
        across, down = pixels.shape[1] / width, pixels.shape[0] / height
        if (across, down) != (1, 1):
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        if pixels.shape != self._shape:
            pixels = to_grey(pixels) if pixels.ndim == 3 else canvas_of(pixels)
        taken = [_scaled(box, 1 / across, 1 / down) for box in taken]
        match = self._follower.update(pixels, stamp, taken, shifts)
        cues = self.meter.measure(pixels, self._follower.box, match, self._follower.longest_jump)
        score = probability(cues, self._algorithm)
        box, state = _scaled(self._follower.box, across, down), self._state(match)
        self._record(stamp, replace(self._target, box=box, score=score, state=state, match=match))
        self.updated = stamp

    def _record(self, stamp: int, target: TrackedTarget) -> None:
        self._target = target
        if self.confirmation:
            self.confirmation.record(stamp, target.box)
        if target.state is not State.LOST:
            self.seen = stamp


def _scaled(box: Box, across: float, down: float) -> Box:
    return Box(box.x * across, box.y * down, box.w * across, box.h * down)
