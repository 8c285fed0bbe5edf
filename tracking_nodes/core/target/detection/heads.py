"""The SSD's heads, and the boxes that their maps stand for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box

_SAME = 0.5
"""Two boxes show one thing if more than this share of the smaller lies in the other."""
_STRANGER = 0.02
"""The weight of a head's word on a box that is outside its range."""
_MOST_CELLS = 300


class Head(NamedTuple):
    """Its map has a logit for each label, then x, y, log w and log h in units of `side`."""

    stride: int
    side: float
    """Of the square default box on each cell, in pixels of the network's input."""
    smallest: float
    largest: float
    """It is trained on boxes whose longer side lies between these two."""


HEADS = (Head(8, 26, 16, 46), Head(16, 64, 36, 115), Head(32, 170, 90, 300))
ALL = frozenset(range(len(HEADS)))


class Found(NamedTuple):
    box: Box
    score: float
    label: int
    heads: tuple[int, ...]
    """Those that saw it, the best suited first."""


def overlaps(boxes: Array, box: Array) -> Array:
    """The IoU of each of `boxes` (n, 4) with `box`, all as x, y, w, h."""
    shared = _shared(boxes, box)
    return shared / (boxes[:, 2] * boxes[:, 3] + box[2] * box[3] - shared)


def decode(maps: Sequence[Array], min_score: float) -> list[Found]:
    """Best first, in pixels of the network's input. The map of a head that did not run is empty."""
    rows = []
    least = np.log(min_score / (1 - min_score))
    for index, (head, cells) in enumerate(zip(HEADS, maps, strict=True)):
        if cells.size and cells[0, :-4].max() >= least:
            label, row, column = np.nonzero(cells[0, :-4] >= least)
            x, y, w, h = cells[0, -4:][:, row, column]
            w, h = head.side * np.exp(np.clip((w, h), -3, 3))
            x = column * head.stride + 0.5 + x * head.side - w / 2
            y = row * head.stride + 0.5 + y * head.side - h / 2
            logit = cells[0, label, row, column]
            side = np.maximum(w, h)
            vote = np.where((head.smallest <= side) & (side <= head.largest), 1, _STRANGER)
            rows.append(np.array([x, y, w, h, logit, label, np.full(len(x), index), vote]).T)
    return _merge(np.concatenate(rows)) if rows else []


def _merge(cells: Array) -> list[Found]:
    """The best cell suppresses those that show the same thing, and they refine its box."""
    cells = cells[np.argsort(-cells[:, 4], kind="stable")[:_MOST_CELLS]]
    found = []
    while len(cells):
        best, areas = cells[0], cells[:, 2] * cells[:, 3]
        shared = _shared(cells, best)
        alike, kin = shared > _SAME * (areas + areas[0] - shared), cells[:, 5] == best[5]
        voters = cells[alike & kin]
        scores = 1 / (1 + np.exp(-voters[:, 4]))
        votes = scores * voters[:, 7]
        box = Box(*(votes @ voters[:, :4] / votes.sum()).tolist())
        heads = tuple(
            dict.fromkeys(map(int, voters[np.argsort(-votes, kind="stable"), 6].tolist()))
        )
        found.append(Found(box, float(scores[0]), int(best[5]), heads))
        cells = cells[~(alike | (kin & (shared > _SAME * np.minimum(areas, areas[0]))))]
    return found


def _shared(boxes: Array, box: Array) -> Array:
    sides = np.minimum(boxes[:, :2] + boxes[:, 2:4], box[:2] + box[2:4])
    sides = np.maximum(sides - np.maximum(boxes[:, :2], box[:2]), 0)
    return sides[:, 0] * sides[:, 1]
