"""Our tracker and OpenCV's, each as a function from an image to its box."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import cv2

from tracking_nodes.core.arrays import to_8bit
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.tracking.parameters import State, TrackerParameters
from tracking_nodes.core.tracking.tracker import Tracker, load_kernels

PEERS = ("CSRT", "KCF", "MIL")


class Guess(NamedTuple):
    box: Box
    lost: bool
    score: float = 0.0
    """OpenCV's trackers give none."""


Follow = Callable[[Image], Guess]


def peers() -> list[str]:
    """Those that this OpenCV has. Plain OpenCV lacks CSRT and KCF."""
    return [name for name in PEERS if hasattr(cv2, f"Tracker{name}_create")]


def ours(values: Mapping[str, Any], first: Box) -> Follow:
    follow = ours_on_all(values, [first])
    return lambda image: follow(image)[0]


def ours_on_all(values: Mapping[str, Any], firsts: Sequence[Box]) -> Callable[[Image], list[Guess]]:
    """One tracker for all the boxes. All count as lost until every one has started."""
    pipeline = Pipeline(Tracker, {**values, "initial_box": tuple(chain(*firsts))})

    load_kernels(values.get("algorithm", TrackerParameters().algorithm))

    def follow(image: Image) -> list[Guess]:
        pipeline.add("image", image)
        (step,) = pipeline.steps()
        if len(targets := step.result.targets) < len(firsts):
            return [Guess(first, True) for first in firsts]
        return [Guess(one.box, one.state is State.LOST, one.score) for one in targets]

    return follow


def peer(name: str, first: Box) -> Follow:
    """Its last box is held when it reports failure, or raises an error as it does at some boxes."""
    tracker = getattr(cv2, f"Tracker{name}_create")()
    held: Box | None = None

    def follow(image: Image) -> Guess:
        nonlocal held, tracker
        pixels, found = to_8bit(image.pixels), False
        try:
            if held is None:
                held, found = first, True
                tracker.init(pixels, tuple(round(value) for value in first))
            elif tracker and (update := tracker.update(pixels))[0]:
                held, found = Box(*update[1]), True
        except cv2.error:
            tracker = None
        return Guess(held or first, not found)

    return follow
