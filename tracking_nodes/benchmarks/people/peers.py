"""ByteTrack and OC-SORT from the `trackers` package, with their defaults."""

import importlib.util
import time
from collections.abc import Sequence

import numpy as np

from tracking_nodes.benchmarks.people.benchmark import TrackerRun
from tracking_nodes.core.geometry.overlap import bounds_of
from tracking_nodes.core.stream.readings import Boxes

_CLASSES = {"ByteTrack": "ByteTrackTracker", "OC-SORT": "OCSORTTracker"}


def peers() -> list[str]:
    return list(_CLASSES) if importlib.util.find_spec("trackers") else []


def run_peer(name: str, detections: Sequence[Boxes], rate: float, every: int = 1) -> TrackerRun:
    """It runs at the detector's rate, and its boxes are held in the frames between."""
    import supervision
    import trackers

    tracker = getattr(trackers, _CLASSES[name])(frame_rate=rate / every)
    frames, seconds = [], 0.0
    for boxes in detections[::every]:
        table = np.array([(*one.box, one.score) for one in boxes.detections]).reshape(-1, 5)
        given = supervision.Detections(bounds_of(table[:, :4]), confidence=table[:, 4])
        began = time.process_time()
        found = tracker.update(given)
        seconds += time.process_time() - began
        ids = np.empty(0) if found.tracker_id is None else found.tracker_id
        rows = np.column_stack([ids, found.xyxy[:, :2], found.xyxy[:, 2:] - found.xyxy[:, :2]])
        frames += [rows[ids >= 0]] * every
    return TrackerRun(frames[: len(detections)], 1000 * seconds / len(detections))
