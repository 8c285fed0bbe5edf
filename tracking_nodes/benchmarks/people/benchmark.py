"""Plays a sequence to `multi_tracker`, with a detector that may be slow and late."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes import registry
from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.people.metrics import FrameTracks
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.multi_tracking.multi_tracker import MultiTracker
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Boxes, Reading
from tracking_nodes.sources.data_sets.mot_challenge import BOXES, PERSON, TRUTH, MotChallenge
from tracking_nodes.storage.files import load_files


class TrackerRun(NamedTuple):
    frames: list[FrameTracks]
    """As they were published, one for each frame of the sequence."""
    cpu_ms: float
    """A frame, without decoding and detection."""


def find_sequences(folder: Path) -> list[MotChallenge]:
    found = sorted(path.parents[1] for path in folder.glob(f"**/{TRUTH}"))
    if not (found := [path for path in found if (path / BOXES).is_file()]):
        raise FileError(f"there is no sequence with {TRUTH} and {BOXES} in {folder}")
    return [MotChallenge(path) for path in found]


def given_detections(sequence: MotChallenge) -> list[Boxes]:
    return [one for _, one in sequence.readings(["/detections"]) if isinstance(one, Boxes)]


def detect_people(sequence: MotChallenge, model: str) -> list[Boxes]:
    """What `detector` finds in every frame."""
    pipeline: Pipeline[Any] = Pipeline(registry.capability("detector"), {"model": model})
    load_files(pipeline.capability)
    found = {}
    for _, image in sequence.readings(["/image"]):
        for step in feed(pipeline, "image", image):
            boxes = step.result.boxes
            people = tuple(one for one in boxes.detections if one.label == PERSON)
            found[boxes.stamp] = Boxes(boxes.stamp, boxes.frame, people)
    return [found.get(empty.stamp, empty) for empty in sequence.detections({})]


def run_ours(
    sequence: MotChallenge,
    detections: Sequence[Boxes],
    values: Mapping[str, Any],
    every: int = 1,
    late: int = 0,
) -> TrackerRun:
    """The detector sees one frame in `every`, and answers `late` frames afterwards."""
    pipeline = Pipeline(MultiTracker, values)
    tracker = pipeline.capability
    images = sequence.read([] if tracker.ignores("image") else ["/image"])
    by_stamp = {entry.time: entry for entry in images}
    if by_stamp:
        pipeline.connect("image", "/image")
    frames, seconds = [], 0.0
    for index, boxes in enumerate(detections):
        readings: list[Reading] = []
        if index >= late and (index - late) % every == 0:
            readings.append(detections[index - late])
        if (entry := by_stamp.get(boxes.stamp)) and entry.topic.kind:
            readings.append(entry.decode(entry.topic.kind))
        tracks, began = None, time.process_time()
        for reading in readings:
            tracks = tracker.process(SyncedInputs(reading))
        seconds += time.process_time() - began
        rows = [(int(one.id), *one.box) for one in tracks.detections] if tracks else []
        frames.append(np.array(rows).reshape(-1, 5))
    return TrackerRun(frames, 1000 * seconds / len(detections))
