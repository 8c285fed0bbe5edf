"""Runs `gesture` on real footage: as it is, degraded, and with other thresholds."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count, islice, product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.benchmarks.gesture.runs import GestureRun
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.gesture.free_hands import FreeHands
from tracking_nodes.core.gesture.hand import Gestured
from tracking_nodes.core.gesture.labels import GESTURES, SWIPE_LEFT, SWIPE_RIGHT
from tracking_nodes.core.gesture.phrases import SWIPES, Limits
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.hand_model import read_detector

Variant = Callable[[Iterable[Image]], Iterable[Image]]

CANDIDATES = [
    Limits(slant=slant, view=view, evidence=evidence)
    for slant, view, evidence in product((0.35, 0.5, 0.65), (0.75, 0.9, 1.05), (0.2, 0.3, 0.45))
]
"""For cross-validation."""
MIRRORED = "Mirrored"
OTHER_WAY = {SWIPE_LEFT: SWIPE_RIGHT, SWIPE_RIGHT: SWIPE_LEFT}

_STROKE = 2 * SECOND
"""Before a swipe's event, in which its stroke's end is looked for."""


def _each(change: Callable[..., Array], *args: object, **more: object) -> Variant:
    return lambda images: (replace(one, pixels=change(one.pixels, *args, **more)) for one in images)


VARIANTS: dict[str, Variant] = {
    "Half the rate": lambda images: islice(images, 0, None, 2),
    "Half the size": _each(cv2.resize, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "40% as bright": _each(cv2.convertScaleAbs, alpha=0.4),
    MIRRORED: _each(cv2.flip, 1),
}


class ClipRun(NamedTuple):
    gestures: list[str]
    poses: list[str]
    delays: list[float]
    """Seconds from the end of each swipe's stroke to its event."""
    cpu: float
    """Seconds, without decoding and without the first picture."""
    pictures: int


def pictures_of(source: str | Path) -> Iterator[Image]:
    """Of its first camera."""
    with closing(open_source(source)) as opened:
        if not (cameras := [name for name, one in opened.topics.items() if one.kind is Image]):
            raise FileError(f"{source} holds no images")
        yield from (one for _, one in opened.readings(cameras[:1]) if isinstance(one, Image))


def watch(images: Iterable[Image], hand_model: str, mirrored: bool = True) -> ClipRun:
    run, times = GestureRun(["/image"], {"mirrored": mirrored, "hand_model": hand_model}), []
    for image in images:
        start = time.process_time()
        run.take("/image", image)
        times.append(time.process_time() - start)
    run.finish()
    poses = [pose.name for result in run.results for pose in result.poses]
    return ClipRun(run.gestures, poses, _delays(run.results), sum(times[1:]), len(times[1:]))


def with_each_candidate(clip: Path, hand_model: str) -> dict[Limits, list[str]]:
    """The clip is mirrored. Hands are detected once, and followed once for each candidate."""
    detector = read_detector(hand_model)
    first, *others = (
        FreeHands(detector, limits, map(str, count(1)), facing=True)
        for limits in (Limits(), *CANDIDATES)
    )
    for image in pictures_of(clip):
        before = first.pictures
        first.look(cv2.flip(image.pixels, 1), image.stamp / SECOND)
        if first.pictures and first.pictures is not before:
            for hands in others:
                hands.follow(first.pictures, first.detections)
    found = {}
    for limits, hands in zip(CANDIDATES, others, strict=True):
        hands.finish()
        found[limits] = [event.name for event in hands.take_events() if event.name in GESTURES]
    return found


def _delays(results: Sequence[Gestured]) -> list[float]:
    """A stroke ends when the hand, as it was followed, is within 3% of the farthest that it gets.

    The last result is left out: its events are those that the end of the clip cut short.
    """
    delays, axes = [], {name: heading for heading, name in SWIPES.items()}
    for result, event in ((one, event) for one in results[:-1] for event in one.events):
        if event.name in axes:
            axis, sign = axes[event.name]
            recent = (one for one in results if 0 <= result.stamp - one.stamp <= _STROKE)
            seen = [
                (one.stamp, hand)
                for one in recent
                for hand in one.present
                if hand.id == event.hand.id
            ]
            progress = np.array([sign * hand.place[axis] for _, hand in seen])
            start = int(progress[: progress.argmax() + 1].argmin())
            near = progress[start:] >= progress.max() - 0.03 * (progress.max() - progress[start])
            delays.append((result.stamp - seen[start + int(near.argmax())][0]) / SECOND)
    return delays
