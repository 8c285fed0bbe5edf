"""What each cell of a head's map should say about a sample."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.heads import Head
from tracking_nodes.training.samples import TrainingSample

EITHER = -1
_CENTRE, _NEAR = 0.17, 0.33
"""A cell within these shares of a box from its middle must find it, and may."""
_LEEWAY = 1.3
"""A head may find boxes that are outside its range by this factor."""
_PLAIN, _HIDDEN = 0.45, 0.15
"""A target that shows more than these shares of its box must be found, and may."""


class Cells(NamedTuple):
    labels: Array
    """(n, labels, h, w): 1, 0 or `EITHER`."""
    boxes: Array
    """(n, 4, h, w), which count where a label is not 0."""


def assign(samples: Sequence[TrainingSample], head: Head, labels: int) -> Cells:
    height, width = samples[0].pixels.shape[:2]
    ys, xs = (np.arange(0, side, head.stride) + 0.5 for side in (height, width))
    wanted = np.zeros((len(samples), labels, len(ys), len(xs)), np.float32)
    boxes = np.zeros((len(samples), 4, len(ys), len(xs)), np.float32)
    for index, sample in enumerate(samples):
        for label, box, _ in sample.shown:
            seen, side = box.clipped(width, height), max(box.w, box.h)
            share = seen.w * seen.h / (box.w * box.h)
            if share < _HIDDEN or not head.smallest / _LEEWAY <= side <= head.largest * _LEEWAY:
                continue
            across, down = np.abs(xs - seen.centre[0]), np.abs(ys - seen.centre[1])
            near = np.outer(
                down <= max(_NEAR * box.h, head.stride), across <= max(_NEAR * box.w, head.stride)
            )
            wanted[index, label, near] = EITHER
            if share >= _PLAIN and head.smallest <= side <= head.largest:
                rows = down <= max(_CENTRE * seen.h, down.min())
                columns = across <= max(_CENTRE * seen.w, across.min())
                wanted[index, label, np.outer(rows, columns) & near] = 1
            row, column = np.nonzero(near)
            boxes[index, 0, near] = (box.centre[0] - xs[column]) / head.side
            boxes[index, 1, near] = (box.centre[1] - ys[row]) / head.side
            boxes[index, 2, near] = math.log(box.w / head.side)
            boxes[index, 3, near] = math.log(box.h / head.side)
    return Cells(wanted, boxes)
