"""Decides when `player` may start, so that no node misses the first message."""

import time
from collections.abc import Sequence

from rclpy.node import Node

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.ros.diagnostics import PENDING
from tracking_nodes.ros.lock_step import ReceiptReader
from tracking_nodes.ros.source_publishers import SourcePublishers

_SETTLE = 1.0
"""Seconds without a new subscriber before playing starts, when no node is named."""
_QUIET = 2.0
_STARTING = 30.0
"""Seconds for which it is nothing unusual to wait for named nodes."""
_UNINTERESTED = 8.0
"""Seconds after which a named node that runs, but has not subscribed, is not waited for."""


class Subscribers:
    def __init__(
        self,
        node: Node,
        publishers: SourcePublishers,
        named: Sequence[str],
        receipts: ReceiptReader,
    ) -> None:
        self._node = node
        self._publishers = publishers
        self._receipts = receipts
        prefix = node.get_namespace().rstrip("/")
        self._named = {name if name.startswith("/") else f"{prefix}/{name}" for name in named}
        self._appeared: dict[str, float] = {}
        self._uninterested: set[str] = set()
        self._connected: set[str] = set()
        self._changed = time.monotonic()
        self._awaited = "a subscriber"

    def is_in(self) -> bool:
        """Once true, it stays so."""
        if not self._awaited:
            return True
        now = time.monotonic()
        on_sensors, connected = self._publishers.listeners()
        if connected != self._connected:
            self._connected, self._changed = connected, now
        for name, namespace in self._node.get_node_names_and_namespaces():
            self._appeared.setdefault(f"{namespace.rstrip('/')}/{name}", now)
        missing = self._named - connected - self._receipts.fed_by_nodes()
        self._uninterested = {
            n for n in missing if now - self._appeared.get(n, now) > _UNINTERESTED
        }
        missing -= self._uninterested
        missing |= self._receipts.unheard()
        if now - self._changed < _UNINTERESTED:
            missing |= self._receipts.strangers(self._topics())
        settled = self._named or (on_sensors and now - self._changed > _SETTLE)
        self._awaited = ", ".join(sorted(missing)) or ("" if settled else "a subscriber")
        if not self._awaited:
            self._publishers.make_way()
        return not self._awaited

    def diagnostics(self) -> list[Diagnostic]:
        topics, waited = ", ".join(self._topics()), time.monotonic() - self._changed
        found = [
            Diagnostic(
                Level.WARN, name, f"{name} subscribes to none of {topics}; playing without it"
            )
            for name in sorted(self._uninterested)
        ]
        if self._awaited and waited > _QUIET:
            text = f"waiting for {self._awaited} on any of {topics}"
            usual = self._named and waited < _STARTING
            found.append(
                Diagnostic(Level.OK if usual else Level.WARN, f"{PENDING}subscribers", text)
            )
        return found

    def _topics(self) -> list[str]:
        return list(map(self._publishers.resolved, self._publishers.topics))
