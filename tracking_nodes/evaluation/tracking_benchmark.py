"""Our tracker beside OpenCV's CSRT: one pass from the first true box, as in OTB."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tracking_nodes.core.arrays import to_8bit
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.tracking.tracker import Tracker
from tracking_nodes.evaluation.tracking_metrics import Accuracy, accuracy, read_truth
from tracking_nodes.sources.open_source import open_source

TRUTH = "groundtruth_rect.txt"
PEER = "CSRT"

Follow = Callable[[Image], Box]


@dataclass(frozen=True)
class Score:
    accuracy: Accuracy
    frames: int
    cpu_seconds: float


def has_peer() -> bool:
    return hasattr(cv2, "TrackerCSRT_create")


def find_sequences(folder: Path) -> list[Path]:
    found = [path.parent for pattern in (TRUTH, f"*/{TRUTH}") for path in folder.glob(pattern)]
    if not found:
        raise FileError(f"there is no {TRUTH} in {folder} or in a folder directly below it")
    return sorted(found)


def run_sequence(folder: Path, values: Mapping[str, Any], with_peer: bool) -> dict[str, Score]:
    """Scores by tracker. They take turns on each frame, so a busy machine slows both alike."""
    truth = read_truth(folder / TRUTH)
    if not np.isfinite(truth[0]).all():
        raise FileError(f"{folder / TRUTH} has no box for the first frame")
    first = Box(*truth[0].tolist())
    trackers = {values["algorithm"]: _ours(first, values)}
    if with_peer:
        trackers[PEER] = _csrt(first)
    boxes: dict[str, list[Box]] = {name: [] for name in trackers}
    spent = dict.fromkeys(trackers, 0.0)
    with closing(open_source(folder)) as source:
        for entry in source.read(source.topics):
            image = entry.decode(Image)
            assert isinstance(image, Image)
            for name, follow in trackers.items():
                before = time.process_time()
                boxes[name].append(follow(image))
                spent[name] += time.process_time() - before
    frames = len(boxes[values["algorithm"]])
    if frames != len(truth):
        raise FileError(f"{folder} has {frames} frames, but {TRUTH} has {len(truth)} rows")
    return {n: Score(accuracy(np.array(boxes[n]), truth), frames, spent[n]) for n in trackers}


def _ours(first: Box, values: Mapping[str, Any]) -> Follow:
    Tracker.warm_up()
    pipeline = Pipeline(Tracker, {**values, "initial_box": first})

    def follow(image: Image) -> Box:
        pipeline.add("image", image)
        (step,) = pipeline.steps()
        return step.result.targets[0].box if step.result.targets else first

    return follow


def _csrt(first: Box) -> Follow:
    tracker = cv2.TrackerCSRT_create()
    held: Box | None = None

    def follow(image: Image) -> Box:
        nonlocal held
        pixels = to_8bit(image.pixels)
        if held is None:
            tracker.init(pixels, tuple(round(value) for value in first))
            held = first
        elif (update := tracker.update(pixels))[0]:
            held = Box(*update[1])
        return held

    return follow
