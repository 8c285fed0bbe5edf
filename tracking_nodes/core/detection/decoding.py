"""From the output tensors of each family of detectors to boxes, scores and classes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.preprocessing import Size

_NMS_OVERLAP = 0.5
"""IoU above which two boxes of a class show one thing. YOLOv5 and YOLOX use 0.45, YOLOv8 0.7."""
_MOST_CANDIDATES = 3000
"""It bounds the quadratic cost of non-maximum suppression."""
_STRIDES = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))
"""Of a YOLO's maps, in pixels: the usual ones, and those of the P6, P2 and tiny variants."""


class Candidates(NamedTuple):
    corners: Array
    """(n, 4): left, top, right and bottom, in pixels of the network's input."""
    scores: Array
    classes: Array

    def select(self, which: Array) -> "Candidates":
        return Candidates(self.corners[which], self.scores[which], self.classes[which])


def from_centres(boxes: Array) -> Array:
    """Corners, of rows that hold a centre and a size."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def best_classes(centres: Array, scores: Array) -> Candidates:
    """Each row's box with its likeliest class."""
    classes = scores.argmax(1)
    return Candidates(from_centres(centres), scores[np.arange(len(scores)), classes], classes)


def with_objectness(centres: Array, rows: Array, classes: int) -> Candidates:
    """For YOLOv5 and YOLOX, whose class scores hold given that there is an object."""
    found = best_classes(centres, rows[:, 5 : 5 + classes])
    return found._replace(scores=found.scores * rows[:, 4])


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def sigmoid(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2


def strides_for(cells: int, size: Size) -> Sequence[int]:
    """Of the maps that have so many cells in all. Empty if no YOLO's have."""
    counts = {sum(math.prod(_grid(size, one)) for one in strides): strides for strides in _STRIDES}
    return counts.get(cells, ())


def from_grid(rows: Array, size: Size) -> Array:
    """YOLOX's centres and sizes, which it gives as offsets from a cell and logs, in strides."""
    cells = []
    for stride in strides_for(len(rows), size):
        y, x = np.indices(_grid(size, stride)[::-1]).reshape(2, -1)
        cells.append(np.column_stack([x, y, np.full_like(x, stride)]))
    places, strides = np.hsplit(np.vstack(cells), [2])
    return np.hstack([rows[:, :2] + places, np.exp(rows[:, 2:4])]) * strides


def suppress(found: Candidates) -> Candidates:
    """Non-maximum suppression within each class, of candidates that are sorted best first."""
    found = found.select(np.arange(min(len(found.scores), _MOST_CANDIDATES)))
    if not len(found.scores):
        return found
    corners = found.corners.astype(float)
    # Each class is moved to a region of its own, so that one pass serves all.
    origins = corners[:, :2] + found.classes[:, None] * (np.ptp(corners) + 1)
    boxes = np.hstack([origins, corners[:, 2:] - corners[:, :2]])
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), found.scores.tolist(), 0.0, _NMS_OVERLAP)
    return found.select(np.sort(np.array(kept, int).ravel()))


def _grid(size: Size, stride: int) -> Size:
    return -(-size[0] // stride), -(-size[1] // stride)
