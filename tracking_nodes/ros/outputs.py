"""A publisher of readings."""

from functools import partial
from typing import Any

from tracking_nodes.core.stream.outputs import Output
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.messages.convert import message_type
from tracking_nodes.ros import distro
from tracking_nodes.ros.base_node import BaseNode
from tracking_nodes.ros.build import message_class


class OutputPublisher:
    """Reliable, so that subscribers of either reliability connect."""

    def __init__(self, node: BaseNode, spec: Output[Any]) -> None:
        qos = distro.latched(1) if spec.latched else spec.depth
        kind = message_class(message_type(spec.kind))
        self._node = node
        self._open = partial(node.create_publisher, kind, spec.topic, qos)
        self._publisher = self._open()
        self._topic, self._counts = self._publisher.topic_name, node.published
        self._counts[self._topic] = 0

    @property
    def wanted(self) -> bool:
        """Whether someone listens. An output is made only then."""
        return self._publisher.get_subscription_count() > 0

    def withdraw(self) -> None:
        """Takes a latched message back. DDS keeps one for as long as its publisher lives."""
        self._node.destroy_publisher(self._publisher)
        self._publisher = self._open()

    def publish(self, reading: Reading) -> None:
        self.send(distro.to_ros(reading))

    def send(self, message: object) -> None:
        """Publishes what `distro.to_ros` has made."""
        self._publisher.publish(message)
        self._counts[self._topic] += 1
