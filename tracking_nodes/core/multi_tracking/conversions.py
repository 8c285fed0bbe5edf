"""Between readings of boxes and the arrays of the kernels, in which a label is a number."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.multi_tracking import kalman, life_cycle
from tracking_nodes.core.multi_tracking.records import RAW_SCORE, SCORE
from tracking_nodes.core.stream.readings import Boxes, Detection

_MOST = 300
"""Detections of a frame, the best first. It bounds the time of a step."""
_FARTHEST = 1e5
"""Pixels. A box with a larger number is damaged."""


class Conversions:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def table_of(self, boxes: Boxes, min_score: float) -> Array:
        """A row of x, y, w, h, score, label and raw score for each usable detection."""
        numbers = self._numbers
        rows = [
            (*one.box, one.score, numbers.setdefault(one.label, len(numbers)), one.score)
            for one in boxes.detections
            if one.score >= min_score
        ]
        table = _usable(np.array(rows, float).reshape(-1, RAW_SCORE + 1))
        return table if len(table) <= _MOST else table[np.argsort(-table[:, SCORE])[:_MOST]]

    def published(self, tracks: Array) -> tuple[Detection, ...]:
        boxes, labels = kalman.boxes_of(tracks), list(self._numbers)
        rows = life_cycle.published(tracks, boxes)
        columns = (tracks[name][rows].tolist() for name in ("raw_score", "label", "id"))
        return tuple(
            Detection(Box(*box), score, labels[label], str(number))
            for box, score, label, number in zip(boxes[rows].tolist(), *columns, strict=True)
        )


@kernel
def _usable(table: Array) -> Array:
    kept = np.empty(len(table), np.bool_)
    for index in range(len(table)):
        x, y, w, h = table[index, :4]
        kept[index] = abs(x) + abs(y) + abs(w) + abs(h) < _FARTHEST and min(w, h) >= 1
        table[index, RAW_SCORE] = table[index, SCORE] = min(table[index, SCORE], 1.0)
    return table[kept]
