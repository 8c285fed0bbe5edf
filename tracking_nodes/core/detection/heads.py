"""The SSD's heads, and the boxes that their maps stand for."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box

_NMS_OVERLAP = 0.5
"""Two boxes show one thing above this IoU, or if of one label, this share of the smaller."""
_OUT_OF_RANGE_VOTE = 0.02
"""The weight of a head's vote for a box outside the sizes that it is trained on."""
_MOST_CELLS = 200
"""Candidates per head. It bounds the quadratic cost of non-maximum suppression."""


class Head(NamedTuple):
    """Its map has a logit for each label, then x, y, log w and log h in units of `side`."""

    stride: int
    side: float
    """Of the square default box on each cell, in pixels of the network's input."""
    smallest: float
    largest: float
    """It is trained on boxes whose longer side lies between these two."""


HEADS = (Head(8, 26, 16, 46), Head(16, 64, 36, 115), Head(32, 170, 90, 300))
"""In pixels of the network's input. The ranges overlap, so no size falls between two heads."""
ALL = frozenset(range(len(HEADS)))


class Found(NamedTuple):
    box: Box
    score: float
    label: int
    heads: tuple[int, ...]
    """Those that saw it, the best suited first."""


class _Cell(NamedTuple):
    logit: float
    label: int
    head: int
    box: Box
    vote: float


def iou(one: Box, other: Box) -> float:
    shared = _shared(one, other)
    return shared / (one.w * one.h + other.w * other.h - shared) if shared else 0.0


def decode(maps: Sequence[Array], min_score: float) -> list[Found]:
    """Best first, in pixels of the network's input. The map of a head that did not run is empty.

    Few cells pass, and for so few, plain floats are several times as fast as arrays.
    """
    least = math.log(min_score / (1 - min_score))
    cells = [
        cell for index, one in enumerate(maps) if one.size for cell in _cells(one[0], index, least)
    ]
    cells.sort(reverse=True)
    found = []
    while cells:
        # The best cell suppresses those that show the same thing, and they refine its box.
        best, voters, left = cells[0], cells[:1], []
        for cell in cells[1:]:
            alike, kin = iou(best.box, cell.box) > _NMS_OVERLAP, cell.label == best.label
            if alike and kin:
                voters.append(cell)
            elif not (alike or (kin and _nested(best.box, cell.box))):
                left.append(cell)
        found.append(_merged(voters))
        cells = left
    return found


def _cells(values: Array, index: int, least: float) -> Iterator[_Cell]:
    stride, side, smallest, largest = HEADS[index]
    _, rows, columns = values.shape
    logits = values[:-4].ravel()
    passed = (logits >= least).nonzero()[0]
    if len(passed) > _MOST_CELLS:
        passed = passed[np.argsort(logits[passed])[-_MOST_CELLS:]]
    for place in passed.tolist():
        label, place = divmod(place, rows * columns)
        row, column = divmod(place, columns)
        *own, x, y, w, h = values[:, row, column].tolist()
        w, h = side * math.exp(min(max(w, -3), 3)), side * math.exp(min(max(h, -3), 3))
        box = Box.around(column * stride + 0.5 + x * side, row * stride + 0.5 + y * side, w, h)
        vote = _score(own[label]) * (1 if smallest <= max(w, h) <= largest else _OUT_OF_RANGE_VOTE)
        if math.isfinite(sum(box)):
            yield _Cell(own[label], label, index, box, vote)


def _merged(voters: Sequence[_Cell]) -> Found:
    votes = [cell.vote for cell in voters]
    columns = zip(*(cell.box for cell in voters), strict=True)
    box = Box(*(sum(map(operator.mul, votes, column)) / sum(votes) for column in columns))
    heads = dict.fromkeys(cell.head for cell in sorted(voters, key=lambda cell: -cell.vote))
    return Found(box, _score(voters[0].logit), voters[0].label, tuple(heads))


def _score(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


def _nested(one: Box, other: Box) -> bool:
    return _shared(one, other) > _NMS_OVERLAP * min(one.w * one.h, other.w * other.h)


def _shared(one: Box, other: Box) -> float:
    across = min(one.x + one.w, other.x + other.w) - max(one.x, other.x)
    down = min(one.y + one.h, other.y + other.h) - max(one.y, other.y)
    return across * down if across > 0 and down > 0 else 0.0
