"""Latched topics that show something large, such as a map, and are drawn on a thread."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any

from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.map_capability import Draw
from tracking_nodes.core.stream.outputs import Output
from tracking_nodes.ros import distro
from tracking_nodes.ros.base_node import BaseNode
from tracking_nodes.ros.outputs import OutputPublisher

_PERIOD = 1.0
_REST = 5
"""Drawing holds the GIL, so drawings are at least so many times their CPU time apart."""


class LatchedViews:
    """`snapshot` runs on the node's thread. What it returns draws the readings, by topic."""

    def __init__(
        self, node: BaseNode, outputs: Iterable[Output[Any]], snapshot: Callable[[], Draw]
    ) -> None:
        self._outputs = {one.topic: OutputPublisher(node, one) for one in outputs}
        self._snapshot = snapshot
        self._background = Background()
        self._shown: dict[str, int] = {}
        self._latched: set[str] = set()
        self._began = -math.inf
        self._cpu_before = 0.0

    def update(self, revision: int | None) -> None:
        """Redraws the outdated topics that someone listens to. None is for no map at all.

        The others are emptied, so that a subscriber's first message is never an old one.
        """
        for topic, message in (self._background.take(real_time=True) or {}).items():
            self._outputs[topic].send(message)
            self._latched.add(topic)
        for topic in list(self._latched):
            output = self._outputs[topic]
            if self._shown[topic] != revision and (revision is None or not output.wanted):
                output.withdraw()
                self._latched.remove(topic)
        rest = max(_PERIOD, _REST * (self._background.cpu_seconds - self._cpu_before))
        if revision is None or self._background.busy or time.monotonic() < self._began + rest:
            return
        stale = [
            topic
            for topic, output in self._outputs.items()
            if self._shown.get(topic) != revision and output.wanted
        ]
        if stale:
            self._shown.update(dict.fromkeys(stale, revision))
            self._began, self._cpu_before = time.monotonic(), self._background.cpu_seconds
            self._background.start(_messages, self._snapshot(), stale, real_time=True)

    def close(self) -> None:
        self._background.close()


def _messages(draw: Draw, topics: list[str]) -> dict[str, Any]:
    return {topic: distro.to_ros(draw(topic)) for topic in topics}
