"""tf2_msgs/TFMessage."""

from typing import Any

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.messages.fields import Message, frame_name, read_header, time_fields

TF_TYPE = "tf2_msgs/msg/TFMessage"


def is_static(topic: str) -> bool:
    return topic.rsplit("/", 1)[-1] == "tf_static"


def read_edge(message: Any, static: bool) -> Edge:
    """One TransformStamped, unchecked, so that a bad edge need not cost its neighbours."""
    stamp, parent = read_header(message)
    t, q = message.transform.translation, message.transform.rotation
    pose = Pose((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
    return Edge(parent, frame_name(message.child_frame_id), pose, stamp, static)


def read_transforms(message: Any, static: bool = False) -> Transforms:
    edges = tuple(read_edge(one, static) for one in message.transforms)
    return Transforms(max((edge.stamp for edge in edges), default=0), "", edges)


def transforms_message(transforms: Transforms) -> Message:
    stamped = [
        {
            "header": {"stamp": time_fields(edge.stamp), "frame_id": edge.parent},
            "child_frame_id": edge.child,
            "transform": {
                "translation": dict(zip("xyz", edge.parent_from_child.translation, strict=True)),
                "rotation": dict(zip("xyzw", edge.parent_from_child.rotation, strict=True)),
            },
        }
        for edge in transforms.edges
    ]
    return Message(TF_TYPE, {"transforms": stamped})
