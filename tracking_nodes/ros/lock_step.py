"""Lock step: nodes send receipts for what they have handled, and `player` waits for them.

A receipt is a node's running count of messages per input and output topic, so a lost one does no
harm. The topic is hidden, which keeps `ros2 bag record -a` from switching lock step on by
listening to it.
"""

from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

TOPIC = "_lock_step"
_SENT = "sent "
"""Comes before the name of an output topic."""


class ReceiptSender:
    def __init__(self, node: Node) -> None:
        self._name = node.get_fully_qualified_name()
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
            self._publisher.publish(DiagnosticStatus(name=self._name, values=values))
            self._sent = counts

    def repeat(self) -> None:
        """Makes the next counts news, for a player that has only just started.

        Call it before each round of adapting the inputs. A player starts on the first receipt,
        so that waits for the second call: by then the inputs are on the player's topics.
        """
        self._rounds = self._rounds + 1 if self.wanted else 0
        self._sent = None


class ReceiptReader:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._counts: dict[str, dict[str, str]] = {}
        self._topic = ""
        self._before: dict[str, str] = {}
        self._missed: dict[tuple[str, str], int] = {}
        self._subscription = node.create_subscription(DiagnosticStatus, TOPIC, self._take, 100)

    def unheard(self) -> set[str]:
        """Nodes that send receipts, but from which none has come yet."""
        return capability_nodes(self._node) - self._counts.keys()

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
        self._counts[receipt.name] = {value.key: value.value for value in receipt.values}


def capability_nodes(node: Node) -> set[str]:
    """The running nodes in `node`'s namespace that send receipts."""
    return set(map(owner, node.get_publishers_info_by_topic(node.resolve_topic_name(TOPIC))))


def owner(endpoint: Any) -> str:
    """The full name of the node that a publisher or a subscription belongs to."""
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"
