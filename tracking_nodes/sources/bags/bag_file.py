"""What the readers of the three storage formats share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple


class Channel(NamedTuple):
    topic: str
    type: str
    ros1_definition: str | None = None
    """None for a ROS 2 message."""


class Record(NamedTuple):
    time: int
    channel: Channel
    data: bytes


class BagFile(ABC):
    """One storage file. Its counts come from the file itself, never from metadata.yaml."""

    FORMAT: str

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[Channel] = Counter()
        self.start = 0
        self.end = 0
        self.damaged = False
        """Whether it is cut short or broken. Reading may be the first to show it."""

    @abstractmethod
    def records(self, topics: Collection[str], start: int) -> Iterator[Record]:
        """Whatever is whole of `topics`, from time `start` on."""

    def _tally(self, records: Iterable[Record]) -> None:
        """Takes counts and times from a full pass, for a file without a usable index."""
        for record in records:
            self.start = min(self.start, record.time) if self.counts else record.time
            self.end = max(self.end, record.time)
            self.counts[record.channel] += 1
