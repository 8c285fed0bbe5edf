"""A subscription that suits itself to its publishers, and can say why nothing arrives."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, Input, Role
from tracking_nodes.core.stream.readings import Depth, Image, Odometry
from tracking_nodes.core.stream.timeline import Timeline
from tracking_nodes.messages.convert import READERS, message_type, topic_variants
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.lock_step import TOPIC as RECEIPTS
from tracking_nodes.ros.lock_step import capability_nodes, named, owner

_DEPTH = 10
PLAYERS = {"player", "rosbag2_player"}


class _Link(NamedTuple):
    topic: str
    type: str
    reliable: bool
    latched: bool


class AdaptiveInput:
    """`receive` gets each message with its type's name. Call `adapt` several times a second.

    It is reliable whenever it can be, because best effort loses most large images.
    """

    def __init__(self, node: Node, spec: Input[Any], receive: Callable[[Any, str], None]) -> None:
        self.spec = spec
        self.received = 0
        self.connected = False
        """Whether it has ever had a publisher that it can read."""
        self.bulky = spec.role is Role.EVENTS and spec.kind in (Image, Depth)
        """Events that are dear to make and to keep: few may wait, and none is taken in vain."""
        every = spec.lossless or (spec.role is Role.EVENTS and not self.bulky)
        self.depth = EVENT_QUEUE if every else _DEPTH
        self._node = node
        self._receive = receive
        self._named = node.resolve_topic_name(spec.topic)
        self._remapped = self._named != node.resolve_topic_name(spec.topic, only_expand=True)
        self._link = _Link(self._named, message_type(spec.kind), reliable=True, latched=False)
        self._subscription: Any = None
        self._publishers: list[Any] = []
        self._played = False
        self._heard = time.monotonic()

    @property
    def topic(self) -> str:
        return self._link.topic

    @property
    def subscribed(self) -> bool:
        return self._subscription is not None

    @property
    def played_out(self) -> bool:
        """Whether its publisher was a bag's player, which has now gone."""
        return self._played and not self._publishers

    @property
    def unused(self) -> bool:
        """Whether it is optional, and a node of this package has yet to have anything for it."""
        owners = set(map(owner, self._readable(self._publishers)))
        if self.spec.required or self.received or not owners:
            return False
        return owners <= capability_nodes(self._node)

    def unsubscribe(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def adapt(self, reliability: str, fallback: str | None = None) -> None:
        """`fallback` is used if the input is not remapped, and its own topic has no publisher."""
        link = self._choose([self._named, *([fallback] if fallback and not self._remapped else [])])
        if reliability != "auto":
            link = link._replace(reliable=reliability == "reliable")
        if self._subscription and link == self._link:
            return
        self.unsubscribe()
        self._link = link
        qos = QoSProfile(depth=self.depth)
        if not link.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if link.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        # The name as declared, because remapping an already remapped name could move it again.
        topic = self.spec.topic if link.topic == self._named else link.topic
        self._subscription = self._node.create_subscription(
            message_class(link.type), topic, lambda message: self._take(message, link.type), qos
        )

    def problem(self, timeline: Timeline) -> Diagnostic | None:
        """Why nothing arrives."""
        name, topic, rate = self.spec.name, self.topic, timeline.rate
        readable = self._readable(self._publishers)
        silence = time.monotonic() - self._heard
        if self._publishers and not readable:
            cause, wanted = "type", " or ".join(READERS[self.spec.kind])
            text = f"{topic} carries {self._publishers[0].topic_type}, not {wanted}; {self._cure()}"
        elif self._link.reliable and not all(map(is_reliable, readable)):
            cause = "reliability"
            text = (
                f"{topic} is published with best-effort reliability, which a reliable "
                f"subscription cannot receive; set {name}.reliability to auto"
            )
        elif not self._expected(readable) or silence < timeline.patience:
            return None
        elif not readable:
            cause, text = "publisher", f"nothing publishes {topic}; {self._cure()}"
        else:
            cause = "silence"
            before = f"it ran at {rate:.1f} Hz" if rate else "0 Hz"
            text = f"{topic} has a publisher, but no message for {silence:.0f} s ({before})"
        silent = cause in ("publisher", "silence")
        # Another node may simply have nothing to say, and reports its own faults. A player may be
        # paused, or at its end.
        excused = silent and readable and (self._played or not self.spec.known_by_type)
        level = Level.ERROR if self.spec.required and not excused else Level.WARN
        return Diagnostic(level, f"{name} {cause}", f"{name}: {text}", silence=silent)

    def _expected(self, readable: list[Any]) -> bool:
        """Whether silence would be a fault."""
        if self.spec.role is Role.LATEST:
            return self.spec.required and not self.received
        if self.spec.role is Role.EVENTS:
            return self.spec.required and not readable
        # Of two odometries that may start the steps, the one that has done so should go on.
        stepped = self.spec.role is Role.TRIGGER and self.spec.kind is Odometry and self.received
        return self.spec.required or bool(readable or stepped)

    def _take(self, message: Any, type_name: str) -> None:
        self.received += 1
        self.connected = True
        self._heard = time.monotonic()
        self._receive(message, type_name)

    def _choose(self, names: list[str]) -> _Link:
        """The first variant of these topics that has a readable publisher, else no change."""
        for topic in (one for name in names for one in topic_variants(name, self.spec.kind)):
            publishers = self._node.get_publishers_info_by_topic(topic)
            if readable := self._readable(publishers):
                if not self._readable(self._publishers):
                    # Silence counts from when a publisher appears.
                    self._heard = time.monotonic()
                self._publishers, self.connected = publishers, True
                if senders := {one.node_name for one in named(readable)}:
                    self._played = senders <= PLAYERS
                durable = all(
                    one.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
                    for one in readable
                )
                return _Link(
                    topic,
                    min(one.topic_type for one in readable),
                    reliable=all(map(is_reliable, readable)),
                    latched=durable and self.spec.role is Role.LATEST,
                )
        self._publishers = self._node.get_publishers_info_by_topic(self._named)
        return self._link

    def _readable(self, publishers: list[Any]) -> list[Any]:
        return [one for one in publishers if one.topic_type in READERS[self.spec.kind]]

    def _cure(self) -> str:
        if not self.spec.known_by_type:
            return f"start the node that publishes it, or remap {self.spec.topic}"
        file = f", or set {self.spec.name}.file" if self.spec.has_file else ""
        topics = self._node.get_topic_names_and_types()
        # What this package's nodes draw is no sensor's data.
        ours = {
            owner(one)
            for topic, _ in topics
            if topic.endswith(f"/{RECEIPTS}")
            for one in self._node.get_publishers_info_by_topic(topic)
        }
        fitting = [
            topic
            for topic, types in topics
            if READERS[self.spec.kind].keys() & types
            and set(map(owner, self._readable(self._node.get_publishers_info_by_topic(topic))))
            - ours
        ]
        if fitting:
            return f"remap {self.spec.topic} to {' or '.join(sorted(fitting)[:5])}{file}"
        return f"start its driver, or remap {self.spec.topic}{file}"


def is_reliable(publisher: Any) -> bool:
    return publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
