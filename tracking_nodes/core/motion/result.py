"""What the motion detector says about one image."""

from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import canvas_of, draw_caption
from tracking_nodes.core.stream.readings import Boxes, Detection, Image

_COLOUR = (0, 200, 255)
_TINT = np.column_stack([0.6 * np.eye(3), 0.4 * np.array(_COLOUR)])


class CameraState(Enum):
    STILL = "still"
    MOVING = "moving"
    TRAVELLING = "travelling"
    NEW = "new"
    BLANK = "blank"


@dataclass(frozen=True, eq=False)
class Motion:
    stamp: int
    frame: str
    size: tuple[int, int]
    """The image's width and height."""
    small_mask: Array
    """At the size that the detector works at."""
    detections: tuple[Detection, ...]
    """Best first, in the image's own pixels."""
    view: CameraState

    def boxes(self) -> Boxes:
        return Boxes(self.stamp, self.frame, self.detections)

    def mask(self) -> Image:
        """At the image's size: 255 where something moves, and 0 elsewhere."""
        smooth = cv2.resize(self.small_mask, self.size, interpolation=cv2.INTER_LINEAR)
        return Image(self.stamp, self.frame, cv2.threshold(smooth, 127, 255, cv2.THRESH_BINARY)[1])

    def drawn_on(self, image: Image) -> Image:
        canvas = canvas_of(image.pixels)
        tinted = cv2.transform(canvas, _TINT)
        cv2.copyTo(tinted, self.mask().pixels, canvas)
        weight = max(round(canvas.shape[1] / 480), 1)
        for one in reversed(self.detections):
            x, y, w, h = (round(value) for value in one.box)
            cv2.rectangle(canvas, (x, y), (x + w, y + h), _COLOUR, weight)
            draw_caption(canvas, f"{one.id} {one.score:.2f}", x, y, _COLOUR)
        return Image(self.stamp, self.frame, canvas)
