"""Lock step: nodes send receipts for what they have handled, and `player` waits for them.

A receipt is a node's running count of messages per input and output topic, so a lost one does no
harm. The topic is hidden, which keeps `ros2 bag record -a` from switching lock step on by
listening to it.

A receipt also names whom its node has discovered, since what is sent before that is lost.
"""

import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

TOPIC = "_lock_step"
_SENT = "sent "
"""Comes before the name of an output topic."""
_TO, _FROM = "to ", "from "
"""Come before a topic, for its known subscribers and its known publishers."""


class ReceiptSender:
    def __init__(self, node: Node) -> None:
        self._node, self._name = node, node.get_fully_qualified_name()
        self._process = uuid.uuid4().hex
        self._links: list[KeyValue] = []
        self._publisher = node.create_publisher(DiagnosticStatus, TOPIC, 10)
        self._sent: Mapping[str, int] | None = None
        self._rounds = 0

    @property
    def wanted(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def send(self, received: Mapping[str, int], published: Mapping[str, int]) -> None:
        """Sends the counts if they are news and someone listens."""
        counts = {**received, **{_SENT + topic: count for topic, count in published.items()}}
        if counts != self._sent and self._rounds > 1 and self.wanted:
            values = [KeyValue(key=topic, value=str(count)) for topic, count in counts.items()]
            values += self._links if self._sent is None else []
            receipt = DiagnosticStatus(name=self._name, hardware_id=self._process, values=values)
            self._publisher.publish(receipt)
            self._sent = counts

    def repeat(self) -> None:
        """Makes the next counts news, for a player that has only just started.

        Call it before each round of adapting the inputs. A player starts on the first receipt,
        so that waits for the second call: by then the inputs are on the player's topics.
        """
        self._rounds = self._rounds + 1 if self.wanted else 0
        self._sent = None
        if self._rounds:
            node = self._node
            self._links = [
                *(
                    _link(_TO, one.topic_name, node.get_subscriptions_info_by_topic)
                    for one in node.publishers
                ),
                *(
                    _link(_FROM, one.topic_name, node.get_publishers_info_by_topic)
                    for one in node.subscriptions
                ),
            ]


class ReceiptReader:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._counts: dict[str, dict[str, str]] = {}
        self._links: dict[str, dict[str, str]] = {}
        self._processes: dict[str, str] = {}
        self._topic = ""
        self._before: dict[str, str] = {}
        self._missed: dict[tuple[str, str], int] = {}
        self._subscription = node.create_subscription(DiagnosticStatus, TOPIC, self._take, 100)

    def unheard(self) -> set[str]:
        """Nodes that send receipts, but from which none has come yet."""
        return capability_nodes(self._node) - self._counts.keys()

    def strangers(self, played: Iterable[str]) -> set[str]:
        """Nodes that have yet to discover the player, one another, or any of their subscribers."""
        living = capability_nodes(self._node)
        links = {node: known for node, known in self._links.items() if node in living}
        ends = [(self._node.get_fully_qualified_name(), _FROM + topic) for topic in played]
        for node, known in links.items():
            for key in known:
                topic = key.partition(" ")[2]
                if key.startswith(_FROM):
                    ends.append((node, _TO + topic))
                    continue
                ends.append((node, _FROM + topic))
                subscribers = self._node.get_subscriptions_info_by_topic(topic)
                ends += [(owner(one), key) for one in named(subscribers)]
        return {
            node
            for node, known in links.items()
            for other, key in ends
            if key in known and other not in known[key].split()
        }

    def fed_by_nodes(self) -> set[str]:
        """Nodes with an input that another of these nodes publishes."""
        return {node for node, _ in self._backlogs()}

    def expect(self, topic: str) -> None:
        """Call on publishing to `topic`, before any callback runs."""
        self._topic = topic
        self._before = {node: sent[topic] for node, sent in self._counts.items() if topic in sent}

    def outstanding(self) -> set[str]:
        """The living nodes that have not yet handled the last message, or what came of it."""
        waiting = {
            node
            for node, before in self._before.items()
            if self._counts[node].get(self._topic) == before
        }
        for (node, topic), backlog in self._backlogs().items():
            # What was sent before both nodes were known will never arrive.
            if backlog > self._missed.setdefault((node, topic), backlog):
                waiting.add(node)
        return waiting & capability_nodes(self._node) if waiting else waiting

    def sent(self, topic: str) -> int:
        """How many messages the nodes say that they have published on `topic`."""
        return sum(int(counts.get(_SENT + topic, 0)) for counts in self._counts.values())

    def write_off(self) -> None:
        """Takes what is still on its way between nodes for lost."""
        self._missed.clear()

    def close(self) -> None:
        """Ends lock step: nothing is outstanding from now on, and nodes may drop again."""
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription, self._counts, self._before = None, {}, {}

    def _backlogs(self) -> dict[tuple[str, str], int]:
        """By node and input topic: how many more messages nodes have sent than it has handled."""
        every = self._counts.values()
        return {
            (node, topic): sum(sent) - int(handled)
            for node, counts in self._counts.items()
            for topic, handled in counts.items()
            if (sent := [int(other[_SENT + topic]) for other in every if _SENT + topic in other])
        }

    def _take(self, receipt: DiagnosticStatus) -> None:
        node, values = receipt.name, {value.key: value.value for value in receipt.values}
        if links := {key: values.pop(key) for key in list(values) if key.startswith((_TO, _FROM))}:
            self._links[node] = links
        if self._processes.setdefault(node, receipt.hardware_id) != receipt.hardware_id:
            # It has restarted, and counts from nothing.
            self._processes[node] = receipt.hardware_id
            self._before.pop(node, None)
            self.write_off()
        self._counts[node] = values


def _link(way: str, topic: str, find: Callable[[str], list[Any]]) -> KeyValue:
    return KeyValue(key=way + topic, value=" ".join(map(owner, find(topic))))


def capability_nodes(node: Node) -> set[str]:
    """The running nodes in `node`'s namespace that send receipts."""
    return set(map(owner, node.get_publishers_info_by_topic(node.resolve_topic_name(TOPIC))))


def named(endpoints: Iterable[Any]) -> list[Any]:
    """Those whose node is known. DDS has an endpoint a moment before its node, and after it."""
    return [one for one in endpoints if one.node_name != "_NODE_NAME_UNKNOWN_"]


def owner(endpoint: Any) -> str:
    """The full name of the node that a publisher or a subscription belongs to."""
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"
