"""The tracker's time against the image's size and the targets' number, and its memory."""

import cProfile
import pstats
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, NamedTuple

import cv2
import numpy as np

from tracking_nodes.benchmarks.soak.benchmark import resident
from tracking_nodes.benchmarks.tracking.metrics import accuracy
from tracking_nodes.benchmarks.tracking.peers import ours
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.vision.patch import read_patch

SIZES = ((854, 480), (1920, 1080), (3840, 2160))
TARGETS = (1, 8, 32)

_STRETCHES = 5
_DARK = 10


class Cost(NamedTuple):
    total_ms: float
    reading_ms: float
    """The part of it that goes on reading patches from the image."""


def time_by_size(values: Mapping[str, Any], images: Sequence[Image], first: Box) -> list[Cost]:
    """CPU time a frame, for the same footage resized to each of `SIZES`. The sizes take turns."""
    height, width = images[0].pixels.shape[:2]
    boxes = [Box(*np.multiply(first, (w / width, h / height) * 2).tolist()) for w, h in SIZES]
    timed, profiled = ([ours(values, box) for box in boxes] for _ in range(2))
    profiles = [cProfile.Profile(time.process_time) for _ in SIZES]
    seconds = [0.0] * len(SIZES)
    # Freeing an image is its reader's cost, so each is held for longer than the tracker holds it.
    held: list[deque[Image]] = [deque(maxlen=2 + 10**8 // (w * h)) for w, h in SIZES]
    for image in images:
        for index, size in enumerate(SIZES):
            held[index].append(resized := replace(image, pixels=cv2.resize(image.pixels, size)))
            before = time.process_time()
            timed[index](resized)
            seconds[index] += time.process_time() - before
            profiles[index].runcall(profiled[index], resized)
    stats = (pstats.Stats(profile).get_stats_profile().func_profiles for profile in profiles)
    reading = (functions[read_patch.__name__].cumtime for functions in stats)
    scale = 1000 / len(images)
    return [Cost(scale * a, scale * b) for a, b in zip(seconds, reading, strict=True)]


def time_by_targets(
    values: Mapping[str, Any], images: Sequence[Image], truth: Array
) -> list[tuple[float, float]]:
    """CPU ms a frame after the start, and the true target's AUC, for each count in `TARGETS`.

    The other targets are boxes of its size on a grid, over whatever the first image shows there.
    """
    first = Box(*truth[0].tolist())
    room = np.maximum(np.subtract(images[0].pixels.shape[1::-1], first[2:]), 0)
    corners = np.random.default_rng(0).permutation(np.mgrid[:8, :4].reshape(2, -1).T + 0.5)
    others = [Box(x, y, first.w, first.h) for x, y in (room * corners / (8, 4)).tolist()]
    found = []
    for count in TARGETS:
        follow = ours(values, first, others[: count - 1])
        boxes = [follow(images[0]).box]
        before = time.process_time()
        boxes += [follow(image).box for image in images[1:]]
        spent = 1000 * (time.process_time() - before) / max(len(images) - 1, 1)
        found.append((spent, accuracy(np.array(boxes), truth[: len(boxes)]).auc))
    return found


def memory_over_time(
    values: Mapping[str, Any],
    images: Sequence[Image],
    first: Box,
    frames: int,
    tick: Callable[[], None],
) -> Iterator[tuple[int, float]]:
    """Frames so far and resident megabytes, as the footage plays to and fro.

    Some black frames in each lap make the tracker lose its target and search for it.
    """
    follow = ours(values, first)
    dark = replace(images[0], pixels=np.zeros_like(images[0].pixels))
    lap = [*images, *[dark] * _DARK, *reversed(images)]
    marks = {max(frames * part // _STRETCHES, 1) for part in range(1, _STRETCHES + 1)}
    for count, image in enumerate(islice(cycle(lap), frames), start=1):
        follow(Image(count * SECOND // 30, image.frame, image.pixels.copy()))
        tick()
        if count in marks or count == min(1000, frames):
            yield count, resident()
