"""A simulation whose topics have fixed stamps, and whose readings are made when decoded."""

import heapq
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import repeat

from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.messages.convert import message_type
from tracking_nodes.sources.source import Entry, Source, Topic


class ScheduledSource(Source):
    def __init__(self, name: str) -> None:
        super().__init__(name, "simulation")
        self._schedule: dict[str, Sequence[int]] = {}

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        due = (
            zip(stamps, repeat(name)) for name, stamps in self._schedule.items() if name in topics
        )
        for stamp, name in heapq.merge(*due, key=lambda item: item[0]):
            if stamp >= start:
                yield Entry(self.topics[name], stamp, partial(self._measure, name, stamp))

    def _add_topic(self, name: str, kind: type[Reading], stamps: Sequence[int]) -> None:
        """`stamps` ascend. At equal stamps, the topic that was added first comes first."""
        self._schedule[name] = stamps
        self.topics[name] = Topic(name, message_type(kind), len(stamps), kind)

    @abstractmethod
    def _measure(self, topic: str, stamp: int, kind: type[Reading]) -> Reading: ...
