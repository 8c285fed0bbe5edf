"""What the readers of the three storage formats share."""

import struct
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from tracking_nodes.sources.bags import decompress


class DamageError(ValueError):
    """What the index leads to is not what it says."""


BROKEN = (
    *(ArithmeticError, AssertionError, LookupError, MemoryError, TypeError, ValueError),
    *(struct.error, *decompress.ERRORS),
)
"""What parsers raise when they are given damaged bytes."""


class BagChannel(NamedTuple):
    topic: str
    type: str
    ros1_definition: str | None = None
    """None for a ROS 2 message."""


class Record(NamedTuple):
    time: int
    channel: BagChannel
    data: bytes


class BagFile(ABC):
    """One storage file. Its counts come from the file itself, never from metadata.yaml."""

    FORMAT: str
    BROKEN: tuple[type[Exception], ...]

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[BagChannel] = Counter()
        self.start = 0
        self.end = 0
        self.damaged = False
        """Whether it is cut short or broken. Reading may be the first to show it."""
        self.promised = 0
        """The messages that its index lists, if it has one."""
        self._indexed = True
        self._channels: dict[int, BagChannel] = {}
        """By the file's own number for each."""

    def records(self, topics: Collection[str], start: int) -> Iterator[Record]:
        """Whatever is whole of `topics`, from time `start` on."""
        given: list[Record] = []  # Those of time `start`.
        if self._indexed:
            try:
                # A record waits for the next, since damage may have begun within it.
                held = None
                for record in self._look_up(topics, start):
                    if held:
                        if held.time != start:
                            given.clear()
                        given.append(held)
                        start = held.time
                        yield held
                    held = record
                yield from filter(None, [held])
                return
            except self.BROKEN:
                self.damaged, self.promised = True, self.counts.total()
                self._do_without_index()
        for record in self._walk():
            if record.channel.topic in topics and record.time >= start and record not in given:
                yield record

    @abstractmethod
    def _look_up(self, topics: Collection[str], start: int) -> Iterator[Record]:
        """In order of time, through the file's index. Raises one of `BROKEN` at damage."""

    @abstractmethod
    def _walk(self) -> Iterator[Record]:
        """Front to back, without the index and past what damage it can."""

    def _do_without_index(self) -> None:
        """Takes counts and times from a full pass."""
        self._indexed = False
        self.counts.clear()
        for record in self._walk():
            self.start = min(self.start, record.time) if self.counts else record.time
            self.end = max(self.end, record.time)
            self.counts[record.channel] += 1
        self.damaged |= self.counts.total() < self.promised
