"""What the detector says about one image."""

from dataclasses import dataclass

import cv2

from tracking_nodes.core.drawing import canvas_of, draw_caption
from tracking_nodes.core.stream.readings import Boxes, Image

_COLOUR = (80, 230, 80)


@dataclass(frozen=True, eq=False)
class Detected:
    boxes: Boxes
    heads: frozenset[int]
    """Those that ran. A pretrained model has none."""
    deferred: bool = False
    """Live, a pretrained model runs on a worker, and the real result comes from `collect`."""

    def drawn_on(self, image: Image) -> Image:
        canvas = canvas_of(image.pixels)
        for one in self.boxes.detections:
            x, y, w, h = map(round, one.box)
            cv2.rectangle(canvas, (x, y), (x + w, y + h), _COLOUR, 1 + len(canvas) // 480)
            draw_caption(canvas, f"{one.label} {one.score:.2f}", x, y, _COLOUR)
        return Image(image.stamp, image.frame, canvas)
