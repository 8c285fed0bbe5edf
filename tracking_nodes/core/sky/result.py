"""What `sky` says about one image."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import canvas_of, draw_caption
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.sky.blobs import SkyBlob
from tracking_nodes.core.stream.readings import Boxes, Detection, Image

TARGET, STREAK = "target", "streak"

_COLOURS = {TARGET: (80, 255, 80), STREAK: (0, 200, 255)}
_MARGIN = 12
"""Pixels between a detection and its drawn box, which would otherwise hide it."""
_BLACK, _WHITE = -2.0, 14.0
"""Sigmas."""


class SkyDetection(NamedTuple):
    label: str
    id: str
    """Empty for a streak, which one frame shows."""
    blob: SkyBlob

    @property
    def box(self) -> Box:
        x, y = (self.blob.place + 0.5).tolist()
        return Box.around(x, y, *np.maximum(2 * np.abs(self.blob.half), self.blob.breadth).tolist())


@dataclass(frozen=True, eq=False)
class Seen:
    stamp: int
    frame: str
    detections: tuple[SkyDetection, ...]
    shift: Array | None
    """Of the stars since the last image; None for the first of a field."""
    sigmas: Array
    """The image without its background, smoothed, in sigmas."""

    def boxes(self) -> Boxes:
        found = (
            Detection(one.box, one.blob.snr / (one.blob.snr + 4), one.label, one.id)
            for one in self.detections
        )
        return Boxes(self.stamp, self.frame, tuple(found))

    def picture(self) -> Image:
        grey = (self.sigmas - _BLACK) * (255 / (_WHITE - _BLACK))
        canvas = canvas_of(grey.clip(0, 255).astype(np.uint8))
        weight = max(round(canvas.shape[1] / 600), 1)
        for one in self.detections:
            colour, (x, y, w, h) = _COLOURS[one.label], map(round, one.box)
            corner = x - _MARGIN, y - _MARGIN
            cv2.rectangle(canvas, corner, (x + w + _MARGIN, y + h + _MARGIN), colour, weight)
            draw_caption(canvas, one.id or one.label, *corner, colour)
        return Image(self.stamp, self.frame, canvas)
