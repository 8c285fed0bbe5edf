"""vision_msgs/Detection2DArray."""

from typing import Any

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.limits import check_boxes
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.messages.fields import Message, header_fields, read_header


def read_boxes(message: Any) -> Boxes:
    check_boxes(len(message.detections))
    detections = tuple(map(_detection, message.detections))
    from_oak = bool(detections) and all(map(_is_oaks, message.detections, detections))
    return Boxes(*read_header(message), detections, from_oak=from_oak)


def boxes_message(boxes: Boxes) -> Message:
    header = header_fields(boxes)
    detections = [
        {
            "header": header,
            "id": one.id,
            "results": [_result(one)],
            "bbox": {
                "center": {"position": dict(zip("xy", one.box.centre, strict=True))},
                "size_x": one.box.w,
                "size_y": one.box.h,
            },
        }
        for one in boxes.detections
    ]
    return Message("vision_msgs/msg/Detection2DArray", {"header": header, "detections": detections})


def _is_oaks(message: Any, one: Detection) -> bool:
    """depthai-ros repeats the class number as the id, rounds the box, and fills no header."""
    numbered = one.id.isdecimal() and one.id == one.label
    return numbered and not message.header.frame_id and not any(side % 1 for side in one.box)


def _result(one: Detection) -> dict[str, Any]:
    """The sensor's own origin stands for an unknown position."""
    position = dict(zip("xyz", one.position or (0.0, 0.0, 0.0), strict=True))
    orientation = dict(zip("xyzw", one.orientation or (0.0, 0.0, 0.0, 1.0), strict=True))
    return {
        "hypothesis": {"class_id": one.label, "score": one.score},
        "pose": {"pose": {"position": position, "orientation": orientation}},
    }


def _detection(message: Any) -> Detection:
    centre = message.bbox.center.position
    box = Box.around(centre.x, centre.y, message.bbox.size_x, message.bbox.size_y)
    if not message.results:
        return Detection(box, id=message.id)
    best = max(message.results, key=lambda one: one.hypothesis.score)
    at = best.pose.pose.position
    position = (at.x, at.y, at.z) if at.x or at.y or at.z else None
    return Detection(box, best.hypothesis.score, best.hypothesis.class_id, message.id, position)
