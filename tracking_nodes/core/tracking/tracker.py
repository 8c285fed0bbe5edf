"""The `tracker` capability: when to start, what to follow, and how sure it is."""

import math
from collections import deque
from dataclasses import dataclass, replace
from enum import Enum

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Bundle, Input, Role
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.core.tracking.kcf import SMALLEST_SIDE, Kcf
from tracking_nodes.core.tracking.patch import read_patch

ALGORITHMS = {"kcf": Kcf}

_HISTORY = 2 * SECOND
_HISTORY_BYTES = 100_000_000
_REPLACE_AFTER = SECOND


class State(Enum):
    TRACKING = "tracking"
    UNCERTAIN = "uncertain"
    LOST = "lost"


@dataclass(frozen=True)
class TrackerParameters(Parameters):
    algorithm: str = parameter("kcf", "The tracking method.", choices=tuple(ALGORITHMS))
    initial_box: tuple[float, ...] = parameter(
        (),
        "x, y, w, h of the target in the first image. Setting it while running restarts there.",
        unit="px",
        live=True,
    )
    detection_label: str = parameter(
        "", "Only detections of this class start the tracker. Empty takes any.", live=True
    )
    detection_score: float = parameter(
        0.5, "The lowest score of a detection that starts the tracker.", limits=(0, 1), live=True
    )
    uncertain_below: float = parameter(
        0.65, "Under this score the state is `uncertain`.", limits=(0, 1)
    )
    lost_below: float = parameter(
        0.45, "Under this score the state is `lost`, and nothing is learned.", limits=(0, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        box = self.initial_box
        if box and (len(box) != 4 or min(box[2:]) < SMALLEST_SIDE):
            raise ParameterError(
                f"initial_box must be [x, y, w, h] with sides of {SMALLEST_SIDE:g} px or more, "
                f"not [{', '.join(f'{value:g}' for value in box)}]"
            )
        if self.lost_below > self.uncertain_below:
            raise ParameterError("lost_below must not exceed uncertain_below")

    def state(self, score: float) -> State:
        if score < self.lost_below:
            return State.LOST
        return State.UNCERTAIN if score < self.uncertain_below else State.TRACKING


@dataclass(frozen=True)
class Target:
    id: str
    label: str
    box: Box
    """The best guess, even when lost."""
    score: float
    state: State


@dataclass(frozen=True)
class Tracked:
    stamp: int
    frame: str
    targets: tuple[Target, ...]
    """Empty until the tracker is started."""

    def boxes(self) -> Boxes:
        """The targets that are not lost."""
        seen = (target for target in self.targets if target.state is not State.LOST)
        return Boxes(
            self.stamp, self.frame, tuple(Detection(t.box, t.score, t.label, t.id) for t in seen)
        )


@dataclass
class _Track:
    algorithm: Kcf
    target: Target
    size: tuple[int, int]
    """Width and height of the image that it started on."""
    seen: int
    replaceable: bool


class Tracker(Capability[Tracked]):
    NAME = "tracker"
    PARAMETERS = TrackerParameters
    INPUTS = (
        Input("image", "image", Image, Role.TRIGGER),
        Input("start", "tracker/start", Boxes, Role.EVENTS, required=False),
        Input("detections", "detections", Boxes, Role.EVENTS, required=False),
    )
    parameters: TrackerParameters

    def __init__(self, parameters: TrackerParameters) -> None:
        super().__init__(parameters)
        self._recent: deque[tuple[int, Array]] = deque()
        self.reset()

    def reset(self) -> None:
        self._recent.clear()
        self._track: _Track | None = None
        self._started = 0
        self._notice = ""
        self._initial_box_due = bool(self.parameters.initial_box)

    def reconfigure(self, parameters: TrackerParameters, changed: set[str]) -> None:
        if "initial_box" in changed:
            if parameters.initial_box and self._recent:
                _fit(Box(*parameters.initial_box), self._recent[-1][1], "initial_box")
            self._initial_box_due = bool(parameters.initial_box)
        self.parameters = parameters

    def process(self, bundle: Bundle) -> Tracked:
        image: Image = bundle.trigger
        pixels = to_8bit(image.pixels)
        self._remember(image.stamp, pixels)
        if self._track:
            self._follow(self._track, image.stamp, pixels)
        if starts := bundle.readings.get("start"):
            self._start_from_message(starts[-1])
        elif self._initial_box_due:
            self._start_from_parameter(pixels)
        elif (detections := bundle.readings.get("detections")) and self._is_free(image.stamp):
            self._start_from_detections(detections[-1])
        return Tracked(image.stamp, image.frame, (self._track.target,) if self._track else ())

    def findings(self) -> list[Finding]:
        found = [Finding(Level.WARN, "start", self._notice)] if self._notice else []
        if self._track:
            target = self._track.target
            level = Level.WARN if target.state is State.LOST else Level.OK
            text = f"target {target.id}: {target.state.value}, score {target.score:.2f}"
            found.append(Finding(level, "target", text))
        elif not self._initial_box_due:
            text = "no target: set initial_box, or publish a box on tracker/start or detections"
            found.append(Finding(Level.WARN, "idle", text))
        return found

    @classmethod
    def warm_up(cls) -> None:
        pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
        for algorithm in ALGORITHMS.values():
            algorithm(pixels, Box(16, 16, 32, 32), 0.0).update(pixels)

    def _remember(self, stamp: int, pixels: Array) -> None:
        recent = self._recent
        recent.append((stamp, pixels))
        most = max(_HISTORY_BYTES // pixels.nbytes, 1)
        while len(recent) > most or stamp - recent[0][0] > _HISTORY:
            recent.popleft()

    def _follow(self, track: _Track, stamp: int, pixels: Array) -> None:
        across, down = pixels.shape[1] / track.size[0], pixels.shape[0] / track.size[1]
        if (across, down) != (1, 1):
            pixels = cv2.resize(pixels, track.size, interpolation=cv2.INTER_AREA)
        score = track.algorithm.update(pixels)
        x, y, w, h = track.algorithm.box
        box, state = Box(x * across, y * down, w * across, h * down), self.parameters.state(score)
        track.target = replace(track.target, box=box, score=score, state=state)
        if state is not State.LOST:
            track.seen = stamp

    def _is_free(self, stamp: int) -> bool:
        """A detector may replace a lost target of its own, but never one that a user chose."""
        track = self._track
        return track is None or (track.replaceable and stamp - track.seen >= _REPLACE_AFTER)

    def _start_from_parameter(self, pixels: Array) -> None:
        box = _fit(Box(*self.parameters.initial_box), pixels, "initial_box")
        # Cameras often begin with black frames, so a blank one only postpones the start.
        self._initial_box_due = not self._start(Detection(box), 0, "initial_box")

    def _start_from_message(self, boxes: Boxes) -> None:
        self._initial_box_due = False
        if not boxes.detections:
            self._track, self._notice = None, ""
            return
        best = max(boxes.detections, key=lambda detection: detection.score)
        if self._start(best, boxes.stamp, "the start") and len(boxes.detections) > 1:
            self._notice = "the start held several boxes; following the best-scored one"

    def _start_from_detections(self, boxes: Boxes) -> None:
        label, lowest = self.parameters.detection_label, self.parameters.detection_score
        for detection in sorted(boxes.detections, key=lambda d: -d.score):
            wanted = detection.score >= lowest and label in ("", detection.label)
            if wanted and self._start(replace(detection, id=""), boxes.stamp, "a detection", True):
                return

    def _start(self, found: Detection, stamp: int, origin: str, replaceable: bool = False) -> bool:
        """Starts on the image that the box was found in, and catches up with the present."""
        frames = list(self._recent)
        first = len(frames) - 1
        if stamp and stamp >= frames[-1][0] - _HISTORY:
            first = min(range(len(frames)), key=lambda index: abs(frames[index][0] - stamp))
        stamp, pixels = frames[first]
        try:
            box = _fit(found.box, pixels, origin)
        except DataError as error:
            self._notice = str(error)
            return False
        if np.ptp(read_patch(pixels, box.centre, (2 * box.w, 2 * box.h), (32, 32))) < 3:
            self._notice = f"the image is blank round {origin} {box}"
            return False
        self._started += 1
        self._notice = ""
        self._track = _Track(
            ALGORITHMS[self.parameters.algorithm](pixels, box, self.parameters.lost_below),
            Target(found.id or str(self._started), found.label, box, 1.0, State.TRACKING),
            (pixels.shape[1], pixels.shape[0]),
            stamp,
            replaceable,
        )
        for later in frames[first + 1 :]:
            self._follow(self._track, *later)
        return True


def _fit(box: Box, pixels: Array, origin: str) -> Box:
    """The part of `box` that is in the image."""
    height, width = pixels.shape[:2]
    if not all(map(math.isfinite, box)) or min(box.w, box.h) < SMALLEST_SIDE:
        raise DataError(f"{origin} {box} needs finite sides of {SMALLEST_SIDE:g} px or more")
    inside = box.clipped(width, height)
    if min(inside.w, inside.h) < SMALLEST_SIDE - 1e-9:
        raise DataError(
            f"{origin} {box} lies outside the {width}x{height} image; "
            "give x, y, w, h in pixels from the top-left corner"
        )
    return inside
