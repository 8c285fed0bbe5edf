"""Our motion detector beside OpenCV's background subtractors, at their defaults."""

import itertools
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import cv2

from tracking_nodes.benchmarks.motion.metrics import PixelTally, read_sequence
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.motion.detector import MotionDetector
from tracking_nodes.core.motion.parameters import METHODS, MotionParameters
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image

_RATE = 30
_TIMED_FRAMES = 100

Segment = Callable[[Array], Array]
"""From a frame to its mask. Only 255 is motion: OpenCV marks shadows with 127."""


@dataclass
class MotionScore:
    tally: PixelTally = field(default_factory=PixelTally)
    frames: int = 0
    cpu_seconds: float = 0.0


class EnlargedCost(NamedTuple):
    size: tuple[int, ...]
    ours: float
    mog2: float
    """Both in CPU seconds a frame."""


def ours(values: Mapping[str, Any]) -> Segment:
    MotionDetector.warm_up()
    detector, count = MotionDetector(MotionParameters.pick(values)), itertools.count()
    return lambda pixels: (
        detector.detect(Image(next(count) * SECOND // _RATE, "", pixels)).mask().pixels
    )


def contestants(values: Mapping[str, Any]) -> dict[str, Segment]:
    """Each method with compensation and without, that of `values` first, and then the peers."""
    segments = {}
    for compensate in (values["compensate"], not values["compensate"]):
        for method in sorted(METHODS, key=lambda one: one != values["method"]):
            name = method if compensate else f"{method}, no compensation"
            segments[name] = ours({**values, "method": method, "compensate": compensate})
    segments["OpenCV MOG2"] = cv2.createBackgroundSubtractorMOG2().apply
    segments["OpenCV KNN"] = cv2.createBackgroundSubtractorKNN().apply
    return segments


def time_enlarged(folder: Path, values: Mapping[str, Any], factor: int) -> EnlargedCost:
    """Ours and MOG2 in turns, on the sequence's first frames at `factor` times their size."""
    segments = ours(values), cv2.createBackgroundSubtractorMOG2().apply
    seconds = []
    for pixels, _ in itertools.islice(read_sequence(folder), _TIMED_FRAMES):
        large = cv2.resize(pixels, None, fx=factor, fy=factor)
        seconds.append([_timed(segment, large)[1] for segment in segments])
    return EnlargedCost(large.shape[1::-1], *map(fmean, zip(*seconds, strict=True)))


def _timed(segment: Segment, pixels: Array) -> tuple[Array, float]:
    before = time.process_time()
    return segment(pixels), time.process_time() - before


def run_sequence(folder: Path, segments: Mapping[str, Segment]) -> dict[str, MotionScore]:
    """They take turns on each frame, so a busy machine slows all alike."""
    scores = {name: MotionScore() for name in segments}
    for pixels, truth in read_sequence(folder):
        for name, score in scores.items():
            mask, seconds = _timed(segments[name], pixels)
            score.cpu_seconds += seconds
            score.frames += 1
            if truth is not None:
                score.tally.add(mask, truth)
    if not any(score.tally.right + score.tally.missed for score in scores.values()):
        raise FileError(f"no motion is labelled in the scored part of {folder}, its second half")
    return scores
