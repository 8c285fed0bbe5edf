"""The hands on a running wall, and its `touch` node if there is one."""

from collections.abc import Iterator
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.exceptions import NameValidationException
from rclpy.qos import QoSProfile, ReliabilityPolicy

from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.touch.topics import HANDS
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import message_type
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.remote_node import RemoteError, RemoteNode

_SILENCE = 5.0
_DISCOVERY = 5.0


class RemoteTouch(RemoteNode):
    def screen_file(self, patience: float = _DISCOVERY) -> str | None:
        """The file that the node reads. None if it is not running."""
        service, offered = f"{self._name}/load_screen", self.node.get_service_names_and_types
        if not self.wait(lambda: service in dict(offered()), patience):
            return None
        (value,) = self._call("get_parameters", GetParameters, names=["screen_file"]).values
        return str(value.string_value)

    def hands(self, topic: str | None) -> Iterator[Boxes]:
        """Until they fall silent, which is an error. By default from the node's namespace."""
        topic = topic or f"{self._name.rpartition('/')[0]}/{HANDS.topic}"
        waiting: list[Any] = []
        kind = message_class(message_type(Boxes))
        qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
        try:
            self.node.create_subscription(kind, topic, waiting.append, qos)
        except NameValidationException:
            raise RemoteError(f"{topic} is not a valid topic name") from None
        while self.wait(lambda: waiting, _SILENCE):
            yield read_boxes(waiting.pop(0))
        if self.node.count_publishers(topic):
            raise RemoteError(f"{topic} has been silent for {_SILENCE:g} s; check the scanner")
        raise RemoteError(
            f"nothing publishes {topic}; start gesture, check ROS_DOMAIN_ID and --node, "
            "or name a recording"
        )
