"""Whose pixels a detector's boxes are in.

The message has no field for it. Most detectors use the image's; an OAK camera uses those of its
network's input, which is a central cut of the image, scaled.
"""

from dataclasses import replace

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Boxes

_NETWORK_INPUTS = ("preview", "passthrough")
"""In the names of the topics on which an OAK sends the very images that its network sees."""


def in_image_pixels(boxes: Boxes, width: int, height: int, image_topic: str) -> Boxes:
    if not boxes.size:
        if boxes.from_oak and not any(word in image_topic for word in _NETWORK_INPUTS):
            raise DataError(
                "the boxes are an OAK's, in the pixels of its network's input; set "
                "detections.size to that, which is [300,300] with its driver's defaults"
            )
        return boxes
    scale = min(width / boxes.size[0], height / boxes.size[1])
    left, top = (width - scale * boxes.size[0]) / 2, (height - scale * boxes.size[1]) / 2

    def moved(box: Box) -> Box:
        return Box(left + scale * box.x, top + scale * box.y, scale * box.w, scale * box.h)

    detections = tuple(replace(one, box=moved(one.box)) for one in boxes.detections)
    return Boxes(boxes.stamp, boxes.frame, detections)
