"""Trackers side by side: one pass from the first true box, as in OTB."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from tracking_nodes.benchmarks.feeding import images_in
from tracking_nodes.benchmarks.tracking.metrics import (
    Accuracy,
    Recovery,
    Reliability,
    accuracy,
    is_present,
    is_right,
    read_truth,
    recovery,
    reliability,
)
from tracking_nodes.benchmarks.tracking.occlusion import Occlusions
from tracking_nodes.benchmarks.tracking.peers import Follow, Guess
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.open_source import open_source

TRUTH = "groundtruth_rect.txt"

_TURN = 10

Trackers = Mapping[str, Callable[[Box], Follow]]
"""By name, what starts each on a box."""


@dataclass(frozen=True)
class TrackingScore:
    accuracy: Accuracy
    recovery: Recovery
    reliability: Reliability
    frames: int
    cpu_seconds: float


def find_sequences(folder: Path) -> list[Path]:
    found = [path.parent for pattern in (TRUTH, f"*/{TRUTH}") for path in folder.glob(pattern)]
    if not found:
        raise FileError(f"there is no {TRUTH} in {folder} or in a folder directly below it")
    return sorted(found)


def truth_of(folder: Path) -> Array:
    truth = read_truth(folder / TRUTH)
    if not is_present(truth)[0]:
        raise FileError(f"{folder / TRUTH} has no box for the first frame")
    return truth


def images_of(folder: Path) -> Iterator[Image]:
    with closing(open_source(folder)) as source:
        yield from images_in(source)


def with_occlusions(
    images: Iterable[Image], truth: Array, seed: int
) -> tuple[Iterator[Image], Array]:
    """The images with occlusions painted in, and the truth with the target absent in those."""
    occlusions = Occlusions(truth, seed)
    painted = (
        replace(image, pixels=occlusions.paint(index, image.pixels))
        for index, image in enumerate(images)
    )
    return painted, occlusions.truth


def run_sequence(
    folder: Path, trackers: Trackers, seed: int | None = None
) -> dict[str, TrackingScore]:
    """With a `seed`, occlusions are painted in."""
    truth, images = truth_of(folder), images_of(folder)
    if seed is not None:
        images, truth = with_occlusions(images, truth, seed)
    started = {name: start(Box(*truth[0].tolist())) for name, start in trackers.items()}
    scores = {}
    for name, (guesses, seconds) in _race(started, images).items():
        if len(guesses) != len(truth):
            raise FileError(
                f"{folder} has {len(guesses)} frames, but {TRUTH} has {len(truth)} rows"
            )
        boxes, lost, confidences = map(np.array, zip(*guesses, strict=True))
        found = (accuracy(boxes, truth), recovery(boxes, lost, truth))
        reliable = reliability(confidences, is_right(boxes, truth))
        scores[name] = TrackingScore(*found, reliable, len(truth), seconds)
    return scores


def _race(
    trackers: Mapping[str, Follow], images: Iterable[Image]
) -> dict[str, tuple[list[Guess], float]]:
    """They take turns on every few frames, so that a busy machine slows all alike."""
    guesses: dict[str, list[Guess]] = {name: [] for name in trackers}
    spent, images = dict.fromkeys(trackers, 0.0), iter(images)
    while some := list(islice(images, _TURN)):
        for name, follow in trackers.items():
            before = time.process_time()
            guesses[name] += map(follow, some)
            spent[name] += time.process_time() - before
    return {name: (guesses[name], spent[name]) for name in trackers}
