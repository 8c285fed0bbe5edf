"""The `tracker` capability: when to start, what to follow, and how sure it is."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.box_pixels import in_image_pixels
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.core.tracking import topics
from tracking_nodes.core.tracking.checkpoints import restore_tracks, save_tracks
from tracking_nodes.core.tracking.confirmation import coincide
from tracking_nodes.core.tracking.parameters import MOST_TARGETS, State, TrackerParameters
from tracking_nodes.core.tracking.result import Tracked
from tracking_nodes.core.tracking.track import TargetTrack, TrackedTarget
from tracking_nodes.core.vision.patch import read_patch

_HISTORY = 2 * SECOND
"""Nanoseconds of images kept, so that a late box can start on the image that it was found in."""
_HISTORY_BYTES = 100_000_000
"""A cap on those images. It shortens the history of large ones: 16 frames of 1080p colour."""
_REPLACE_AFTER = SECOND
"""Nanoseconds unseen before a detection may replace a target, so that it outlasts an occlusion."""


class Tracker(Capability[Tracked]):
    NAME = "tracker"
    PARAMETERS = TrackerParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    parameters: TrackerParameters

    def __init__(self, parameters: TrackerParameters) -> None:
        super().__init__(parameters)
        self._recent: deque[tuple[int, Array]] = deque()
        self.reset()

    def reset(self) -> None:
        self._recent.clear()
        self._tracks: list[TargetTrack] = []
        self._started = 0
        self._notice = ""
        self._initial_box_due = bool(self.parameters.initial_box)

    def reconfigure(self, parameters: TrackerParameters, changed: set[str]) -> None:
        if "initial_box" in changed:
            for box in parameters.initial_boxes if self._recent else ():
                _fit(box, self._recent[-1][1], "initial_box")
            self._initial_box_due = bool(parameters.initial_box)
        self.parameters = parameters

    def process(self, inputs: SyncedInputs) -> Tracked:
        image = inputs[topics.IMAGE]
        pixels = to_8bit(image.pixels)
        self._remember(image.stamp, pixels)
        if (restored := restore_tracks(self.checkpoint, image.stamp, self.parameters)) is not None:
            self._tracks, self._initial_box_due = restored, False
        for track in self._tracks:
            track.follow(image.stamp, pixels, self._taken(track))
        self._start_targets(inputs, pixels)
        if not self._initial_box_due:
            save_tracks(self.checkpoint, self._tracks, image.stamp, pixels, self.parameters)
        return Tracked(image.stamp, image.frame, tuple(track.target for track in self._tracks))

    def close(self) -> None:
        """Whoever stops the tracker and starts it again wants `initial_box` anew."""
        self.checkpoint.clear()

    def diagnostics(self) -> list[Diagnostic]:
        found = [Diagnostic(Level.WARN, "start", self._notice)] if self._notice else []
        if targets := [track.target for track in self._tracks]:
            level = Level.WARN if any(one.state is State.LOST for one in targets) else Level.OK
            texts = (
                f"target {t.id}: {t.state.value}, score {t.score:.2f}, match {t.match:.2f}"
                for t in targets
            )
            found.append(Diagnostic(level, "target", "; ".join(texts)))
        elif self._recent and not self._initial_box_due:
            text = "no target: set initial_box, or publish a box on tracker/start or detections"
            found.append(Diagnostic(Level.WARN, "idle", text, "no target: check initial_box"))
        return found

    @classmethod
    def warm_up(cls) -> None:
        """For the default algorithm. Another is loaded when it starts a target."""
        _warm_up(TrackerParameters().algorithm)

    def _start_targets(self, inputs: SyncedInputs, pixels: Array) -> None:
        if starts := inputs.events(topics.START):
            self._start_from_message(starts[-1])
        elif self._initial_box_due:
            self._start_from_parameter(pixels)
        elif detections := inputs.events(topics.DETECTIONS):
            self._use_detections(detections[-1], inputs[topics.IMAGE])

    def _remember(self, stamp: int, pixels: Array) -> None:
        recent = self._recent
        recent.append((stamp, pixels))
        most = max(_HISTORY_BYTES // pixels.nbytes, 1)
        while len(recent) > most or stamp - recent[0][0] > _HISTORY:
            recent.popleft()

    def _taken(self, but: TargetTrack | None = None) -> list[Box]:
        others = (track.target for track in self._tracks if track is not but)
        return [target.box for target in others if target.state is not State.LOST]

    def _start_from_parameter(self, pixels: Array) -> None:
        boxes = [_fit(box, pixels, "initial_box") for box in self.parameters.initial_boxes]
        # Cameras often begin with black frames, so a blank one only postpones the start.
        self._initial_box_due = not self._replace(list(map(Detection, boxes)), 0, "initial_box")

    def _start_from_message(self, boxes: Boxes) -> None:
        self._initial_box_due = False
        if not boxes.detections:
            self._tracks, self._notice = [], ""
            return
        best = sorted(boxes.detections, key=lambda detection: -detection.score)
        self._replace(best[:MOST_TARGETS], boxes.stamp, "the start")
        if len(best) > MOST_TARGETS:
            self._notice = f"the start held {len(best)} boxes; following the best {MOST_TARGETS}"

    def _replace(self, wanted: Sequence[Detection], stamp: int, origin: str) -> bool:
        """The present targets stay if none of the new ones can be started."""
        self._notice = ""
        tracks: list[TargetTrack] = []
        for found in wanted:
            if found.id in (track.target.id for track in tracks):
                found = replace(found, id="")
            if track := self._start(found, stamp, origin, [one.id for one in wanted]):
                tracks.append(track)
        self._tracks = tracks or self._tracks
        return bool(tracks)

    def _use_detections(self, boxes: Boxes, image: Image) -> None:
        """A detector may correct or replace a target of its own, but never one of a user's."""
        height, width = image.pixels.shape[:2]
        try:
            boxes = in_image_pixels(boxes, width, height, self.topics.get("image", ""))
        except DataError as error:
            self._notice = f"detections is not used: {error}"
            return
        label = self.parameters.detection_label
        wanted = [one for one in boxes.detections if label in ("", one.label)]
        wanted.sort(key=lambda detection: -detection.score)
        self._tracks = [self._checked(track, wanted, boxes.stamp) for track in self._tracks]
        self._start_from_detections(wanted, boxes.stamp, image.stamp)

    def _checked(self, track: TargetTrack, wanted: Sequence[Detection], stamp: int) -> TargetTrack:
        """The track, or one with its id on the detector's box if that keeps contradicting it."""
        target, confirmation = track.target, track.confirmation
        if not confirmation or target.state is State.LOST:
            return track
        when = self._recent[self._image_at(stamp)][0]
        index = confirmation.compare(when, [one.box for one in wanted])
        if index is None or not confirmation.refuted:
            return track
        found = replace(wanted[index], id=target.id, label=target.label)
        if found.score < self.parameters.detection_score or self._is_taken(found.box, track):
            return track
        return self._start(found, stamp, "a detection", (), detected=True) or track

    def _start_from_detections(self, wanted: Sequence[Detection], stamp: int, now: int) -> None:
        for found in wanted:
            stale = [one for one in self._tracks if _is_stale(one, now)]
            full = len(self._tracks) >= self.parameters.detection_targets
            if full and not stale:
                return
            if found.score < self.parameters.detection_score or self._is_taken(found.box):
                continue
            self._notice, ids = "", [track.target.id for track in self._tracks]
            track = self._start(replace(found, id=""), stamp, "a detection", ids, detected=True)
            # A late detection shows only after catching up whether it is of a known target.
            if track and not self._is_taken(track.target.box):
                if full:
                    self._tracks.remove(min(stale, key=lambda one: one.seen))
                self._tracks.append(track)

    def _is_taken(self, box: Box, but: TargetTrack | None = None) -> bool:
        return any(coincide(box, other) for other in self._taken(but))

    def _image_at(self, stamp: int) -> int:
        """Its index among the recent images. A zero or expired stamp means the newest."""
        stamps = [one for one, _ in self._recent]
        if not stamp or stamp < stamps[-1] - _HISTORY:
            return len(stamps) - 1
        return min(range(len(stamps)), key=lambda index: abs(stamps[index] - stamp))

    def _start(
        self, found: Detection, stamp: int, origin: str, ids: Sequence[str], detected: bool = False
    ) -> TargetTrack | None:
        """Starts on the image that the box was found in, and catches up with the present."""
        frames, first = list(self._recent), self._image_at(stamp)
        stamp, pixels = frames[first]
        try:
            box = _fit(found.box, pixels, origin)
        except DataError as error:
            self._notice = str(error)
            return None
        if np.ptp(read_patch(pixels, box.centre, (2 * box.w, 2 * box.h), (32, 32))) < 3:
            self._notice = f"the image is blank round {origin} {box}"
            return None
        if not (detected and found.id):  # A corrected target is not a new one.
            self._started += 1
        while not found.id and str(self._started) in ids:
            self._started += 1
        target = TrackedTarget(
            found.id or str(self._started), found.label, box, 1.0, State.TRACKING
        )
        track = TargetTrack(self.parameters, target, stamp, pixels, detected)
        for later in frames[first + 1 :]:
            track.follow(*later)
        return track


@cache
def _warm_up(algorithm: str) -> None:
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    target = TrackedTarget("", "", Box(16, 16, 32, 32), 1.0, State.TRACKING)
    TargetTrack(TrackerParameters(algorithm), target, 0, pixels).follow(SECOND, pixels)


def _is_stale(track: TargetTrack, now: int) -> bool:
    """Whether a detector's target has been lost for long, or was never more than a false alarm."""
    if not (confirmation := track.confirmation):
        return False
    false_alarm = confirmation.refuted and not confirmation.confirmed
    last = min(track.seen, confirmation.detected) if false_alarm else track.seen
    return now - last >= _REPLACE_AFTER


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
