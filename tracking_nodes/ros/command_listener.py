"""Passes `cmd_vel` to a closed-loop simulation that `player` plays."""

from typing import Any

from tracking_nodes.core.errors import DataError
from tracking_nodes.messages.commands import TWIST_STAMPED_TYPE, TWIST_TYPE, read_twist
from tracking_nodes.ros.base_node import BaseNode
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.lock_step import ReceiptReader
from tracking_nodes.sources.source import Source

_LOOK_PERIOD = 0.1
"""Seconds between looks for a publisher, whose message type decides the subscription's."""


class CommandListener:
    """It does nothing for a source that takes no commands."""

    def __init__(self, node: BaseNode, source: Source, receipts: ReceiptReader) -> None:
        self._node, self._source, self._receipts = node, source, receipts
        self._name = source.commands.lstrip("/")
        self._topic = self._name and node.resolve_topic_name(self._name)
        self._type, self._received = "", 0
        self._subscription: Any = None
        if self._name:
            node.every(_LOOK_PERIOD, self._adapt)

    def outstanding(self) -> set[str]:
        """Its topic, in lock step, while a command is on its way."""
        return {self._topic} if self._receipts.sent(self._topic) > self._received else set()

    def write_off(self) -> None:
        self._received = self._receipts.sent(self._topic)

    def _adapt(self) -> None:
        types = {one.topic_type for one in self._node.get_publishers_info_by_topic(self._topic)}
        types &= {TWIST_TYPE, TWIST_STAMPED_TYPE}
        if types and self._type not in types:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self._type = min(types)
            kind = message_class(self._type)
            self._subscription = self._node.create_subscription(kind, self._name, self._take, 10)

    def _take(self, message: Any) -> None:
        self._received += 1
        try:
            self._source.obey(read_twist(message))
        except DataError as error:
            self._node.incident("commands", f"{self._topic}: {error}")
