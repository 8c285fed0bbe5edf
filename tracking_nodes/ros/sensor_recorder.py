"""Records a running robot's sensors and TF, without decoding them."""

import os
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from tracking_nodes.core.stream.inputs import EVENT_QUEUE
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Image, Imu, Scan, Transforms
from tracking_nodes.messages.convert import READERS
from tracking_nodes.messages.transforms import is_static
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.inputs import PLAYERS, is_reliable
from tracking_nodes.ros.lock_step import named
from tracking_nodes.ros.private_node import PrivateNode
from tracking_nodes.ros.transport import RECEIVER, fast_dds_profile
from tracking_nodes.sources.source import Topic

_KINDS = {
    name: kind
    for kind in (Transforms, CameraInfo, Imu, Scan, Cloud, Image)
    for name in READERS[kind]
}
_BULKY_DEPTH = 30
"""Images or clouds that may wait in a subscription: about a second's, and all that is in memory."""


class SensorRecorder(PrivateNode):
    """Joins the graph that the environment names. Use with `contextlib.closing`."""

    def __init__(self, take: Callable[[Topic, bytes, int], None]) -> None:
        """`take` gets each serialised message with its time of arrival."""
        with fast_dds_profile(RECEIVER):
            super().__init__(f"tracking_nodes_check_{os.getpid()}", start_parameter_services=False)
        self._take = take
        self._epoch = time.time_ns() - time.monotonic_ns()
        self.topics: dict[str, Topic] = {}
        """Those that it listens to. Their counts are 0."""
        self._links: dict[str, tuple[QoSProfile, Any]] = {}
        self._senders: set[str] = set()

    @property
    def now(self) -> int:
        """Unix time that never steps back."""
        return self._epoch + time.monotonic_ns()

    @property
    def played_out(self) -> bool:
        """Whether all came from a bag's player, which has now gone."""
        gone = not any(map(self.node.count_publishers, self.topics))
        return gone and bool(self._senders) and self._senders <= PLAYERS

    def published(self) -> dict[str, Topic]:
        """The sensors, calibrations and TF in the graph."""
        found = {}
        for name, _ in sorted(self.node.get_topic_names_and_types()):
            types = {one.topic_type for one in self.node.get_publishers_info_by_topic(name)}
            if type_name := min(types & _KINDS.keys(), default=None):
                found[name] = Topic(name, type_name, 0, _KINDS[type_name])
        return found

    def listen(self, topics: Iterable[Topic]) -> None:
        """Call it again and again: the QoS follows the publishers."""
        for topic in sorted(topics, key=lambda topic: topic.kind is not Transforms):
            if not (publishers := self.node.get_publishers_info_by_topic(topic.name)):
                continue
            # The graph may know of a publisher before it knows its node.
            self._senders |= {one.node_name for one in named(publishers)}
            qos = _matching(topic, publishers)
            old, subscription = self._links.get(topic.name, (None, None))
            if old is not None and qos == old:
                continue
            if subscription:
                self.node.destroy_subscription(subscription)
            kind, receive = message_class(topic.type), partial(self._receive, topic)
            subscription = self.node.create_subscription(kind, topic.name, receive, qos, raw=True)
            self.topics[topic.name], self._links[topic.name] = topic, (qos, subscription)

    def _receive(self, topic: Topic, data: bytes) -> None:
        self._take(topic, data, self.now)


def _matching(topic: Topic, publishers: list[Any]) -> QoSProfile:
    """Reliable whenever it can be, because best effort loses most large images."""
    qos = QoSProfile(depth=_BULKY_DEPTH if topic.kind in (Image, Cloud) else EVENT_QUEUE)
    if not all(map(is_reliable, publishers)):
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    durable = [one.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for one in publishers]
    if (is_static(topic.name) and any(durable)) or (topic.kind is CameraInfo and all(durable)):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return qos
