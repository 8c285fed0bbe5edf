"""The one module that uses tf2_ros, cv_bridge and sensor_msgs_py, which only a ROS distro has.

Where one is missing, its work is done by the conversions that replay uses. Incoming images and
clouds never pass through here, so that a robot and a desk see the same data.
"""

import importlib.util
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Cloud, Depth, Image, Reading, Transforms
from tracking_nodes.messages.clouds import point_fields
from tracking_nodes.messages.convert import to_message
from tracking_nodes.messages.fields import Message, header_fields
from tracking_nodes.messages.images import wire_samples
from tracking_nodes.messages.transforms import TF_TYPE, read_edge
from tracking_nodes.ros.build import build, message_class

_INSTALLED = {
    name: importlib.util.find_spec(name) is not None
    for name in ("tf2_ros", "cv_bridge", "sensor_msgs_py")
}


def describe() -> str:
    used = [name for name, installed in _INSTALLED.items() if installed]
    absent = [name for name in _INSTALLED if name not in used]
    parts = [f"using {', '.join(used)}"] if used else []
    parts += [f"{', '.join(absent)} not installed: using built-in conversions"] if absent else []
    return "; ".join(parts)


def latched(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def to_ros(reading: Reading) -> Any:
    """The rclpy message for a reading."""
    if isinstance(reading, Image | Depth) and _INSTALLED["cv_bridge"]:
        samples, encoding = wire_samples(reading)
        # Naming the encoding afterwards avoids cv_bridge's compiled part, which raises when
        # pip has put another OpenCV or NumPy in front of the distro's.
        message = _bridge().cv2_to_imgmsg(samples)
        message.header, message.encoding = _header(reading), encoding
        return message
    if isinstance(reading, Cloud) and _INSTALLED["sensor_msgs_py"] and len(reading.points):
        from sensor_msgs_py.point_cloud2 import create_cloud, dtype_from_fields

        points = np.ascontiguousarray(reading.points)
        fields = [
            build(Message("sensor_msgs/msg/PointField", f)) for f in point_fields(points.dtype)
        ]
        return create_cloud(_header(reading), fields, points.view(dtype_from_fields(fields)))
    return build(to_message(reading))


def listen_to_tf(node: Node, take: Callable[[Edge], None]) -> object:
    """Calls `take` with every edge on TF, unchecked, for as long as the result is kept."""
    if not _INSTALLED["tf2_ros"]:

        def subscribe(topic: str, static: bool, qos: QoSProfile) -> object:
            def receive(message: Any) -> None:
                for stamped in message.transforms:
                    take(read_edge(stamped, static))

            return node.create_subscription(message_class(TF_TYPE), topic, receive, qos)

        moving = subscribe("/tf", False, QoSProfile(depth=100))
        return moving, subscribe("/tf_static", True, latched(100))

    import tf2_ros

    class Forward(tf2_ros.Buffer):
        """Lookups are answered by the core's tree, which replay uses and which can rewind."""

        def set_transform(self, transform: Any, authority: str) -> None:
            take(read_edge(transform, static=False))

        def set_transform_static(self, transform: Any, authority: str) -> None:
            take(read_edge(transform, static=True))

    return tf2_ros.TransformListener(Forward(), node)


class TfBroadcaster:
    """Sends on /tf, or on /tf_static, where each call replaces all that was sent before."""

    def __init__(self, node: Node, static: bool) -> None:
        self._node = node
        self._static = static
        self._sent = False
        self._open()

    def send(self, edges: Iterable[Edge]) -> None:
        message = to_ros(Transforms(0, "", tuple(edges)))
        if not self._broadcaster:
            self.publisher.publish(message)
            return
        if self._static and self._sent:
            # Jazzy's static broadcaster ignores a new pose for a frame that it has already sent.
            self._node.destroy_publisher(self.publisher)
            self._open()
        self._broadcaster.sendTransform(list(message.transforms))
        self._sent = True

    def _open(self) -> None:
        self._broadcaster: Any = None
        if _INSTALLED["tf2_ros"]:
            import tf2_ros

            kind = (
                tf2_ros.StaticTransformBroadcaster if self._static else tf2_ros.TransformBroadcaster
            )
            self._broadcaster = kind(self._node)
            self.publisher: Any = self._broadcaster.pub_tf
        else:
            topic, qos = ("/tf_static", latched(1)) if self._static else ("/tf", 100)
            self.publisher = self._node.create_publisher(message_class(TF_TYPE), topic, qos)


@cache
def _bridge() -> Any:
    from cv_bridge import CvBridge

    return CvBridge()


def _header(reading: Reading) -> Any:
    return build(Message("std_msgs/msg/Header", header_fields(reading)))
