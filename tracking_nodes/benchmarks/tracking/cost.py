"""The tracker's time against the image's size, and its memory."""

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
from tracking_nodes.benchmarks.tracking.peers import ours
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.vision.patch import read_patch

SIZES = ((854, 480), (1920, 1080), (3840, 2160))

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
