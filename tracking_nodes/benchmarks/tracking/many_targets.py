"""The cost and accuracy of many targets at once, in a mosaic with a real sequence in each tile."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle, islice, repeat
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.tracking.benchmark import images_of, truth_of
from tracking_nodes.benchmarks.tracking.metrics import accuracy, is_present
from tracking_nodes.benchmarks.tracking.peers import ours_on_all
from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.tracking.parameters import MOST_TARGETS
from tracking_nodes.core.vision.patch import read_patch

FRAMES = 70
GROUPS = (1, 8, MOST_TARGETS)
"""Targets to a tracker. Each size covers all the tiles, so that all are scored on the same ones."""

_TILE = (320, 240)
_COLUMNS = 8
_ROOM = 1.3
"""A tile shows at least so many times the extent of the target's path."""
_HELD = 16
"""Mosaics that are kept, more than a tracker keeps, since freeing one is its reader's cost."""


class Tile(NamedTuple):
    pixels: list[Array]
    truth: Array


class GroupCost(NamedTuple):
    ms: float
    """CPU time a frame of one tracker, after the start."""
    auc: float


def tile_of(folder: Path) -> Tile:
    """The part of the first frames that the target moves in, reduced only if it does not fit."""
    images = list(islice(images_of(folder), FRAMES))
    truth = truth_of(folder)[: len(images)]
    seen = truth[is_present(truth)]
    low, high = seen[:, :2].min(axis=0), (seen[:, :2] + seen[:, 2:]).max(axis=0)
    step = max(*(_ROOM * (high - low) / _TILE), 1)
    centre, extent = (low + high) / 2, step * np.array(_TILE)
    view = (tuple(centre), tuple(extent), _TILE)
    pixels = [canvas_of(read_patch(to_8bit(image.pixels), *view)) for image in images]
    return Tile(pixels, (truth - (*(centre - extent / 2), 0, 0)) / step)


def time_by_targets(
    values: Mapping[str, Any], tiles: Sequence[Tile], moving: bool
) -> list[GroupCost]:
    """For each of `GROUPS`, which take turns. Unless `moving`, the first frame is held."""
    tiles = list(islice(cycle(tiles), MOST_TARGETS))
    frames = min(len(tile.pixels) for tile in tiles)
    order = list(range(frames) if moving else repeat(0, frames))
    truths = [
        tile.truth[order] + (at % _COLUMNS * _TILE[0], at // _COLUMNS * _TILE[1], 0, 0)
        for at, tile in enumerate(tiles)
    ]
    firsts = [Box(*one[0, :2], *one[0, 2:].clip(SMALLEST_SIDE)) for one in truths]
    trackers = {
        size: [ours_on_all(values, firsts[at : at + size]) for at in range(0, len(tiles), size)]
        for size in GROUPS
    }
    boxes: dict[int, list[list[Box]]] = {size: [] for size in GROUPS}
    seconds = dict.fromkeys(GROUPS, 0.0)
    for index, image in enumerate(_mosaics(tiles, order)):
        for size, group in trackers.items():
            before = time.process_time()
            boxes[size].append([guess.box for follow in group for guess in follow(image)])
            seconds[size] += (time.process_time() - before) / len(group) if index else 0
    return [
        GroupCost(
            1000 * seconds[size] / max(frames - 1, 1),
            fmean(one.auc for one in map(accuracy, np.swapaxes(boxes[size], 0, 1), truths)),
        )
        for size in GROUPS
    ]


def _mosaics(tiles: Sequence[Tile], order: Iterable[int]) -> Iterator[Image]:
    rows = [tiles[at : at + _COLUMNS] for at in range(0, len(tiles), _COLUMNS)]
    held: deque[Array] = deque(maxlen=_HELD)
    for count, index in enumerate(order, start=1):
        held.append(np.vstack([np.hstack([tile.pixels[index] for tile in row]) for row in rows]))
        yield Image(count * SECOND // 30, "mosaic", held[-1])
