"""The `player` node: publishes any source, in real time or in lock step."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rosgraph_msgs.msg import Clock

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.stamps import SECOND, nanoseconds, seconds_text
from tracking_nodes.messages.fields import Message, time_fields
from tracking_nodes.ros.base_node import IDLE, BaseNode
from tracking_nodes.ros.build import build
from tracking_nodes.ros.command_listener import CommandListener
from tracking_nodes.ros.lock_step import ReceiptReader
from tracking_nodes.ros.source_publishers import SourcePublishers
from tracking_nodes.ros.subscribers import Subscribers
from tracking_nodes.ros.transport import PUBLISHER
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.playback import Playback, PlayerParameters
from tracking_nodes.sources.repeated import Repeated

_TICK = 0.02
"""Seconds between messages on /clock. A faster clock costs every Python node dearly."""
_PATIENCE = 10.0
"""Seconds after which lock step takes a message for lost."""
_MOST_LAG = 0.1
"""Seconds of delay that are made up for. More would be a burst that subscribers drop."""
_OPENING = SECOND // 2
"""So much is always played in lock step, while connections are new and code runs cold."""


class PlayerNode(BaseNode):
    PROFILE = PUBLISHER

    def __init__(self) -> None:
        super().__init__("player", PlayerParameters.specs())
        self._settings = settings = PlayerParameters.pick(self.values)
        self._source = open_source(settings.source)
        self._source.require_messages()
        if settings.passes > 1:
            self._source = Repeated(self._source, settings.passes)
        self._source.warm_up()
        self._out = SourcePublishers(self, self._source)
        if not self._out.topics:
            raise FileError(f"{settings.source} holds no sensor or TF messages to play")
        self._playback = Playback(
            self._source, self._out.topics, settings.start, settings.skip_frames
        )
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._receipts = ReceiptReader(self)
        self._subscribers = Subscribers(self, self._out, settings.wait_for, self._receipts)
        self._commands = CommandListener(self, self._source, self._receipts)
        self._last_sent = time.monotonic()
        self._sent = 0
        self.reset()

    def reset(self) -> None:
        self._entries = iter(self._playback)
        self._next = next(self._entries, None)
        self._now = self._playback.start
        self._ticked: int | None = None
        self._woke = time.monotonic()

    def reconfigure(self, changes: dict[str, Any]) -> None:
        self._settings = replace(self._settings, **changes)

    def work(self) -> float:
        elapsed, self._woke = time.monotonic() - self._woke, time.monotonic()
        if self.paused or not self._subscribers.is_in():
            return _TICK
        rate = self._settings.rate
        held = self._held_by_lock_step()
        if self._next is None:
            return _TICK if held else self._end_of_pass()
        due = self._next.time
        limit = due + nanoseconds(_MOST_LAG * rate)
        self._now = min(self._now + nanoseconds(elapsed * rate), limit) if rate else due
        self._tick(min(self._now, due))
        if held:
            return _TICK
        if self._now < due:
            return min((due - self._now) / SECOND / rate, _TICK)
        self._send()
        return 0.0

    def diagnostics(self) -> list[Diagnostic]:
        found = [Diagnostic(Level.WARN, note, note) for note in self._source.notes]
        return found + self._subscribers.diagnostics()

    def figures(self) -> Mapping[str, object]:
        return {"sent": self._sent, "position": seconds_text(self._now - self._source.start, 2)}

    def destroy_node(self) -> None:
        self._source.close()
        super().destroy_node()

    def _held_by_lock_step(self) -> bool:
        waiting = self._receipts.outstanding() | self._commands.outstanding()
        if waiting and time.monotonic() - self._last_sent > _PATIENCE:
            self.incident("lock step", f"no receipt from {', '.join(waiting)}; playing on")
            self._receipts.write_off()
            self._commands.write_off()
            return False
        return bool(waiting)

    def _send(self) -> None:
        entry = self._next
        assert entry is not None
        if not self._settings.lock_step and entry.time > self._playback.start + _OPENING:
            self._receipts.close()
        try:
            if entry.topic.name in self._out.topics:
                if self._out.publish(entry):
                    self._receipts.expect(self._out.resolved(entry.topic.name))
                self._sent += 1
                self._last_sent = time.monotonic()
        except DataError as error:
            self.incident("data", f"{entry.topic.name}: {error}")
        self._next = next(self._entries, None)

    def _tick(self, stamp: int) -> None:
        if self._ticked is None or stamp - self._ticked >= nanoseconds(_TICK):
            clock = Message("rosgraph_msgs/msg/Clock", {"clock": time_fields(stamp)})
            self._clock_out.publish(build(clock))
            self._ticked = stamp

    def _end_of_pass(self) -> float:
        if self._settings.loop:
            self.reset()
            return IDLE
        self.report()
        self._out.flush()
        self.get_logger().info(f"finished after {self._sent} messages")
        self.finished = True
        return 0.0
