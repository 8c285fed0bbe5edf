"""vision_msgs/Detection3DArray."""

from typing import Any

from tracking_nodes.core.stream.readings import Solid, Solids
from tracking_nodes.messages.fields import Message, header_fields, read_header, vector_fields
from tracking_nodes.messages.poses import pose_fields, read_pose

SOLIDS_TYPE = "vision_msgs/msg/Detection3DArray"


def read_solids(message: Any) -> Solids:
    return Solids(*read_header(message), tuple(map(_solid, message.detections)))


def solids_message(solids: Solids) -> Message:
    header, detections = header_fields(solids), []
    for one in solids.solids:
        pose, hypothesis = pose_fields(one.pose), {"class_id": one.label, "score": one.score}
        detections.append(
            {
                "header": header,
                "id": one.id,
                "results": [{"hypothesis": hypothesis, "pose": {"pose": pose}}],
                "bbox": {"center": pose, "size": vector_fields(one.size)},
            }
        )
    return Message(SOLIDS_TYPE, {"header": header, "detections": detections})


def _solid(message: Any) -> Solid:
    size = message.bbox.size
    box = read_pose(message.bbox.center), (size.x, size.y, size.z)
    if not message.results:
        return Solid(*box, id=message.id)
    best = max((result.hypothesis for result in message.results), key=lambda one: one.score)
    return Solid(*box, best.score, best.class_id, message.id)
