"""vision_msgs/Detection3DArray."""

from typing import Any

from tracking_nodes.core.stream.readings import Box3D, Boxes3D
from tracking_nodes.messages.fields import Message, header_fields, read_header, vector_fields
from tracking_nodes.messages.poses import pose_fields, read_pose

BOXES_3D_TYPE = "vision_msgs/msg/Detection3DArray"


def read_boxes_3d(message: Any) -> Boxes3D:
    return Boxes3D(*read_header(message), tuple(map(_solid, message.detections)))


def boxes_3d_message(boxes_3d: Boxes3D) -> Message:
    header, detections = header_fields(boxes_3d), []
    for one in boxes_3d.boxes:
        pose, hypothesis = pose_fields(one.pose), {"class_id": one.label, "score": one.score}
        detections.append(
            {
                "header": header,
                "id": one.id,
                "results": [{"hypothesis": hypothesis, "pose": {"pose": pose}}],
                "bbox": {"center": pose, "size": vector_fields(one.size)},
            }
        )
    return Message(BOXES_3D_TYPE, {"header": header, "detections": detections})


def _solid(message: Any) -> Box3D:
    size = message.bbox.size
    box = read_pose(message.bbox.center), (size.x, size.y, size.z)
    if not message.results:
        return Box3D(*box, id=message.id)
    best = max((result.hypothesis for result in message.results), key=lambda one: one.score)
    return Box3D(*box, best.score, best.class_id, message.id)
