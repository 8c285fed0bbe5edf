"""The `sky` capability: what moves among the stars, whether the mount follows them or it."""

import math
import statistics
from collections import deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.sky import topics
from tracking_nodes.core.sky.alignment import StarAlignment, align
from tracking_nodes.core.sky.background import in_sigmas
from tracking_nodes.core.sky.blobs import OUTLINE, Excess, SkyBlob, find_blobs
from tracking_nodes.core.sky.parameters import SkyParameters
from tracking_nodes.core.sky.result import STREAK, TARGET, Seen, SkyDetection
from tracking_nodes.core.sky.spikes import WarmPixels, despike, destripe
from tracking_nodes.core.sky.spots import FWHM, StarShape, denoised, measure_shape
from tracking_nodes.core.sky.stars import Stars
from tracking_nodes.core.sky.streaks import find_streaks
from tracking_nodes.core.sky.tracks import SkyTracks
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Image

_STAR, _FEWEST = 10.0, 8
"""So many peaks of so many sigmas make a field that can be aligned."""
_MAX_ELONGATION = 2.0
"""Length over width. Longer stars are trailed, and in `auto` are not reported as streaks."""
_GAZE_DRIFT = 1.0
"""Pixels a frame. Stars that drift faster show that the mount is following a target."""
_PIXELS_A_BLOB, _MOST_BLOBS = 8000, 60
"""Among more blobs than these allow, chance would form tracks."""


@dataclass
class _Field:
    """All that is forgotten when the telescope turns to other stars."""

    shape: StarShape
    stars: Stars
    warm: WarmPixels
    stamp: int
    drift: Array = field(default_factory=lambda: np.zeros(2))
    """The stars' recent mean shift in a frame."""
    intervals: deque[int] = field(default_factory=lambda: deque(maxlen=15))

    def frames_until(self, stamp: int) -> float:
        """In the usual intervals, so that dropped frames and uneven timing count."""
        interval, self.stamp = stamp - self.stamp, stamp
        if interval <= 0:
            return 1.0
        self.intervals.append(interval)
        return max(interval / statistics.median_low(self.intervals), 0.1)

    def align(self, sigmas: Array, soft: Array, frames: float) -> StarAlignment | None:
        """Moves the stars to the image. With too few, the mount is taken to follow them."""
        if self.shape.peaks >= _FEWEST:
            found = align(self.stars.picture, soft, self.drift * frames)
        else:
            appeared = measure_shape(sigmas, _STAR).peaks >= 2 * _FEWEST
            found = None if appeared else StarAlignment(np.zeros(2), 1.0)
        if found:
            self.drift += (found.shift / frames - self.drift) / min(len(self.intervals) or 1, 5)
            self.stars.move(found)
        return found


class Sky(Capability[Seen]):
    NAME = "sky"
    PARAMETERS = SkyParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    parameters: SkyParameters

    def __init__(self, parameters: SkyParameters) -> None:
        super().__init__(parameters)
        self.reset()

    def reset(self) -> None:
        self._field: _Field | None = None
        self._tracks = SkyTracks()
        self._restarts = self._targets = 0

    def process(self, inputs: SyncedInputs) -> Seen:
        return self.detect(inputs[topics.IMAGE])

    def detect(self, image: Image) -> Seen:
        sigmas, valid = in_sigmas(image.pixels, self.parameters.background_scale)
        destripe(sigmas)
        seen = self._follow(image, sigmas) or self._start(image, sigmas)
        if self._field and valid is not None:
            self._field.stars.hide(valid)
        return seen

    def figures(self) -> dict[str, object]:
        if not self._field:
            return {}
        return {
            "mode": "gaze" if math.hypot(*self._field.drift) > _GAZE_DRIFT else "sidereal",
            "star_fwhm": round(FWHM * self._field.shape.width, 2),
            "targets": self._tracks.confirmed,
        }

    def diagnostics(self) -> list[Diagnostic]:
        if not self._field:
            return []
        if self._restarts > 2:
            text = "the stars differ from image to image; wait for the slew or the cloud to end"
            return [Diagnostic(Level.WARN, "stars", text)]
        if self._field.shape.peaks < _FEWEST:
            text = "too few stars to align on, so only what crosses the image is found"
            return [Diagnostic(Level.WARN, "stars", text)]
        return [Diagnostic(Level.OK, "targets", f"targets in view: {self._targets}")]

    @classmethod
    def warm_up(cls) -> None:
        pixels = np.random.default_rng(0).normal(size=(96, 96))
        pixels[16:84:16, 16:84:16] = 400
        sky, image = cls(SkyParameters()), Image(0, "", cv2.GaussianBlur(pixels, (0, 0), 1.0))
        for _ in range(2):
            sky.detect(image)

    def _follow(self, image: Image, sigmas: Array) -> Seen | None:
        """None if the image shows other stars than the last. It despikes `sigmas` in place."""
        known = self._field
        if known is None or known.stars.picture.shape != sigmas.shape:
            return None
        width, frames = known.shape.width, known.frames_until(image.stamp)
        soft = denoised(despike(sigmas, known.warm.find(sigmas)), width)
        if not (alignment := known.align(sigmas, soft, frames)):
            return None
        difference, excess = known.stars.compare(soft, OUTLINE * self.parameters.threshold)
        most = max(soft.size // _PIXELS_A_BLOB, _MOST_BLOBS)
        blobs = find_blobs(difference, excess, self.parameters.threshold, width, most)
        targets = self._tracks.update(blobs, alignment.shift, frames, width, self.parameters)
        detections = [SkyDetection(TARGET, str(one.id), one.blob) for one in targets]
        taken = {id(one.blob) for one in targets}
        others = [blob for blob in blobs if id(blob) not in taken]
        detections += self._streaks(others, difference, known.shape)
        known.stars.learn(difference, (one.blob.place for one in targets))
        self._restarts, self._targets = 0, len(targets)
        return Seen(image.stamp, image.frame, tuple(detections), alignment.shift, soft)

    def _start(self, image: Image, sigmas: Array) -> Seen:
        raw = sigmas.copy()
        shape = measure_shape(despike(sigmas), _STAR)
        soft, warm = denoised(sigmas, shape.width), WarmPixels(raw, shape.width)
        self._field = _Field(shape, Stars(soft.copy(), shape.width), warm, image.stamp)
        self._tracks.clear()
        self._restarts, self._targets = self._restarts + 1, 0
        pixels = np.flatnonzero(soft > OUTLINE * self.parameters.threshold)
        excess = Excess(pixels, soft.take(pixels))
        blobs = find_blobs(soft, excess, self.parameters.threshold, shape.width, soft.size)
        return Seen(image.stamp, image.frame, tuple(self._streaks(blobs, soft, shape)), None, soft)

    def _streaks(self, blobs: list[SkyBlob], image: Array, shape: StarShape) -> list[SkyDetection]:
        trailed = shape.length > _MAX_ELONGATION * shape.width and shape.peaks >= _FEWEST
        if self.parameters.mode == "gaze" or (self.parameters.mode == "auto" and trailed):
            return []
        found = find_streaks(blobs, image, OUTLINE * self.parameters.threshold, shape.width)
        return [SkyDetection(STREAK, "", blob) for blob in found]
