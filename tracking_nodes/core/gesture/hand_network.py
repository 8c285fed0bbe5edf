"""The built-in hand detector: a small network that sees three moments at once.

Motion lets it find hands that are blurred, or only a few pixels wide. It was trained on simulated
people alone, by `training.hands`.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture.aligned_pictures import AlignedPictures, brightness
from tracking_nodes.core.gesture.hand_detector import HandDetection
from tracking_nodes.core.vision.onnx_session import open_session

PICTURES = "pictures"
"""The network's input: three BGR pictures as nine planes, each divided by its brightness."""
CELL = 8
"""Pixels to a cell of the network's output."""

_FAINTEST = 0.12
"""The least score that is reported. Weak detections still continue a hand that is known."""
_MOST = 8
"""Peaks of the heat map that are decoded, the highest first."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Maps(NamedTuple):
    """The output's channels. Offsets are in units of the hand's width plus a cell."""

    heat: Any
    """The logit of a hand in this cell."""
    x: Any
    y: Any
    """From the cell's middle to the hand's centre."""
    width: Any
    """The logarithm of the palm's width over two cells."""
    lowered: Any
    carried: Any
    """Both are logits."""


class HandNetwork:
    name = "built-in"

    def __init__(self, graph: bytes) -> None:
        self._graph = graph

    @cached_property
    def _session(self) -> Any:
        """Opened on first use, since a camera beside a scanner does not need it."""
        return open_session(self._graph)

    def detect(self, pictures: AlignedPictures) -> list[HandDetection]:
        (output,) = self._session.run(None, {PICTURES: _planes(pictures)})[0]
        heat = expit(output[0])
        peaks = np.argwhere((heat >= cv2.dilate(heat, _NEIGHBOURS)) & (heat > _FAINTEST)).tolist()
        found: list[HandDetection] = []
        for row, column in sorted(peaks, key=lambda peak: -heat[peak[0], peak[1]])[:_MOST]:
            new = _decode(output, heat, row, column)
            if all(math.dist(new.centre, old.centre) > old.width for old in found):
                found.append(new._replace(change=pictures.change(new.centre, new.width)))
        return found


def _planes(pictures: AlignedPictures) -> Array:
    planes = np.empty((1, 9, *pictures.present.shape[:2]), np.float32)
    for index, pixels in enumerate((pictures.present, pictures.previous, pictures.older)):
        gain = np.float32(1 / brightness(pixels))
        for colour, plane in enumerate(cv2.split(pixels)):
            np.multiply(plane, gain, out=planes[0, 3 * index + colour])
    return planes


def _decode(output: Array, heat: Array, row: int, column: int) -> HandDetection:
    """The cells round a peak are averaged, so that the result does not jump from cell to cell."""
    rows, columns = (slice(max(at - 1, 0), at + 2) for at in (row, column))
    weights = heat[rows, columns].astype(float) ** 2
    weights /= weights.sum()
    maps = Maps(*(output[:, rows, columns] * weights).sum(axis=(1, 2)).tolist())
    x = weights.sum(axis=0) @ np.arange(heat.shape[1])[columns]
    y = weights.sum(axis=1) @ np.arange(heat.shape[0])[rows]
    width = 2 * CELL * math.exp(min(maps.width, 3))
    unit = width + CELL
    centre = np.array([(x + 0.5) * CELL + maps.x * unit, (y + 0.5) * CELL + maps.y * unit])
    lowered, carried = expit([maps.lowered, maps.carried]).tolist()
    return HandDetection(centre, width, float(heat[row, column]), 1.0, lowered, carried)
