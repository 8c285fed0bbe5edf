"""Publishes a source's entries, and knows who is connected to receive them."""

import time
from itertools import islice
from typing import Any

from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.inputs import EVENT_QUEUE
from tracking_nodes.core.stream.readings import CameraInfo, Imu, Payload, Transforms
from tracking_nodes.messages.payloads import is_payload
from tracking_nodes.messages.transforms import is_static
from tracking_nodes.ros import distro
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.lock_step import capability_nodes, owner
from tracking_nodes.sources.source import Entry, Source

_DEPTH = 50
_FLUSH = 1.0
"""Seconds that the last messages get to arrive: less than a node takes to call a topic silent."""


class SourcePublishers:
    """A source's topics, under the node's namespace. All are reliable."""

    def __init__(self, node: Node, source: Source) -> None:
        self._node = node
        self._source = source
        self._publishers: dict[str, Any] = {}
        self._tf: dict[str, distro.TfBroadcaster] = {}
        self._static: dict[str, Edge] = {}
        for name, topic in source.topics.items():
            if not topic.count or not topic.kind:
                continue
            if topic.kind is Payload and not any(
                is_payload(entry.decode) for entry in islice(source.read([name]), 1)
            ):
                continue
            if topic.kind is Transforms and name in ("/tf", "/tf_static"):
                self._tf[name] = distro.TfBroadcaster(node, is_static(name))
                continue
            qos = EVENT_QUEUE if topic.kind is Imu else _DEPTH
            if is_static(name) or topic.kind is CameraInfo:
                qos = distro.latched(_DEPTH if is_static(name) else 1)
            try:
                publisher = node.create_publisher(message_class(topic.type), name[1:], qos)
            except InvalidTopicNameException:
                source.note(f"skipped {name}, which is not a valid ROS 2 topic name")
            else:
                self._publishers[name] = publisher

    @property
    def topics(self) -> list[str]:
        return list(self._all())

    def resolved(self, topic: str) -> str:
        return self._all()[topic].topic_name

    def make_way(self) -> None:
        """Gives up the topics that this package's running nodes publish anew."""
        ours = capability_nodes(self._node)
        for name, publisher in list(self._publishers.items()):
            others = self._node.get_publishers_info_by_topic(publisher.topic_name)
            if rivals := ours & set(map(owner, others)):
                self._source.note(
                    f"skipped the recorded {name}, because {min(rivals)} publishes it"
                )
                self._node.destroy_publisher(self._publishers.pop(name))

    def publish(self, entry: Entry) -> bool:
        """False for static edges that are no news. Raises DataError if it cannot be read."""
        topic = entry.topic
        if entry.serialized:
            self._publishers[topic.name].publish(entry.serialized())
            return True
        assert topic.kind is not None
        reading = entry.decode(topic.kind)
        if topic.name not in self._tf:
            self._publishers[topic.name].publish(distro.to_ros(reading))
            return True
        assert isinstance(reading, Transforms)
        if not is_static(topic.name):
            self._tf[topic.name].send(reading.edges)
        elif any(self._static.get(edge.child) != edge for edge in reading.edges):
            # Only the last message is latched, so it has to hold every static edge so far.
            self._static.update((edge.child, edge) for edge in reading.edges)
            self._tf[topic.name].send(self._static.values())
        else:
            return False
        return True

    def listeners(self) -> tuple[set[str], set[str]]:
        """The nodes connected to a sensor topic, and those connected to any topic, TF included."""
        sensors: set[str] = set()
        anything: set[str] = set()
        unmatched: set[str] = set()
        for name, publisher in self._all().items():
            subscriptions = self._node.get_subscriptions_info_by_topic(publisher.topic_name)
            ours = publisher.msg_type.__name__
            compatible = [
                one
                for one in subscriptions
                if one.topic_type.endswith(f"/{ours}")
                and one.qos_profile.durability >= publisher.qos_profile.durability
            ]
            nodes = set(map(owner, compatible))
            if publisher.get_subscription_count() < len(compatible):
                unmatched |= nodes
            anything |= nodes
            sensors |= nodes if name not in self._tf or not self._publishers else set()
        return sensors - unmatched, anything - unmatched

    def flush(self) -> None:
        """Waits briefly until subscribers have what was sent, which would go with the process."""
        deadline = time.monotonic() + _FLUSH
        for publisher in self._all().values():
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0)))

    def _all(self) -> dict[str, Any]:
        return self._publishers | {name: tf.publisher for name, tf in self._tf.items()}
