"""Decodes each image and cloud once for all the nodes of a process.

Every node keeps its own subscription, with its own QoS and queue, so none waits for another.
"""

import threading
from collections import deque
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from rclpy.serialization import deserialize_message

from tracking_nodes.core.stream.readings import Cloud, Depth, Image, Reading
from tracking_nodes.messages.convert import READERS
from tracking_nodes.ros.build import message_class

SHARED_KINDS = (Image, Depth, Cloud)
_KEPT = 10
"""Messages that wait for a node that lags: as many as its subscription holds."""


@dataclass(eq=False)
class _Decoded:
    data: bytes
    takers: int = 0
    reading: Reading | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class _Topic:
    """The messages that some of a topic's decoders have yet to ask for."""

    def __init__(self) -> None:
        self.decoders: WeakSet[SharedDecoder] = WeakSet()
        self._recent: deque[_Decoded] = deque(maxlen=_KEPT)

    def take(self, data: bytes) -> _Decoded:
        """The bytes are compared, since a driver may repeat a stamp."""
        found = next((one for one in self._recent if one.data == data), None)
        if found is None:
            self._recent.append(found := _Decoded(data))
        found.takers += 1
        if found.takers >= len(self.decoders):
            self._recent.remove(found)
        return found


_topics: WeakValueDictionary[tuple[str, str, type[Reading]], _Topic] = WeakValueDictionary()
_lock = threading.Lock()


class SharedDecoder:
    """For a raw subscription. The first node to take a message decodes it for all."""

    def __init__(self, topic: str, type_name: str, kind: type[Reading]) -> None:
        self._class: Any = message_class(type_name)
        self._read = READERS[kind][type_name]
        with _lock:
            self._topic = _topics.setdefault((topic, type_name, kind), _Topic())
            self._topic.decoders.add(self)

    def __call__(self, data: bytes) -> Reading:
        with _lock:
            decoded = self._topic.take(data)
        with decoded.lock:
            if decoded.reading is None:
                decoded.reading = self._read(deserialize_message(data, self._class))
            return decoded.reading
