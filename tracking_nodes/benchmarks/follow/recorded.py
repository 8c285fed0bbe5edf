"""Recorded scans behind one labelled person. The loop is open, so only `follow/pose` is scored."""

import csv
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.follow.metrics import ASTRAY
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.following import topics
from tracking_nodes.core.following.follower import Follower
from tracking_nodes.core.following.result import IDLE, LOST
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.fusion.topics import OBJECTS
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Point, Scan
from tracking_nodes.sources.open_source import open_source

RIGHT, WRONG, NO_POSE = "On the person", "On something else", "Without a pose"
CHOICES = "Clicks needed"

_TOLERANCE = 0.03
"""Seconds between a label and its scan."""


def score_recording(folder: Path, values: Mapping[str, Any]) -> Counter[str]:
    """Counts the labelled scans. A user's click is taken from the label while nobody is chosen."""
    stamps, places = _read_labels(folder / "people.csv")

    def label(stamp: int) -> complex | None:
        nearest = np.abs(stamps - stamp / SECOND).argmin()
        near = abs(stamps[nearest] - stamp / SECOND) < _TOLERANCE
        return complex(places[nearest]) if near else None

    fusion, follower = Pipeline(Fusion, {}), Pipeline(Follower, values)
    fusion.connect("scan", "/scan")
    counts: Counter[str] = Counter()
    state = IDLE
    with open_source(folder / "scans.bag") as source:
        for scan in (one for _, one in source if isinstance(one, Scan)):
            follower.add(topics.SCAN.name, scan)
            for objects in (one for it in feed(fusion, "scan", scan) for one in it.output(OBJECTS)):
                true, nobody = label(objects.stamp), state in (IDLE, LOST)
                if true is not None and nobody:
                    click = Point(objects.stamp, scan.frame, (true.real, true.imag, 0.0))
                    follower.add(topics.CLICK.name, click)
                for step in feed(follower, topics.OBJECTS.name, objects):
                    person, state = step.result.person, step.result.state
                    counts[CHOICES] += nobody and person is not None
                    if true is not None and person is None:
                        counts[NO_POSE] += 1
                    elif true is not None:
                        counts[RIGHT if abs(person - true) <= ASTRAY else WRONG] += 1
    return counts


def _read_labels(path: Path) -> tuple[Array, Array]:
    """Stamps in seconds, and complex places in the scanner's frame."""
    try:
        with path.open(encoding="utf-8") as file:
            rows = [(row["stamp"], row["x"], row["y"]) for row in csv.DictReader(file)]
        stamps, x, y = np.array(rows, float).T
    except (OSError, KeyError, ValueError, TypeError, csv.Error) as error:
        raise FileError(f"{path} must be a table of stamp, x and y: {error}") from None
    return stamps, x + 1j * y
