"""A source played several times with its stamps running on, to make a long run of a short one."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from tracking_nodes.core.stream.readings import Reading, Transforms
from tracking_nodes.sources.source import Entry, Kind, Source


class Repeated(Source):
    """Its last moment is its next pass's first, so a lap that ends where it began has no seam."""

    def __init__(self, source: Source, passes: int) -> None:
        super().__init__(source.name, source.format)
        self._source, self._passes, self._period = source, passes, source.end - source.start
        self.notes = source.notes
        self.start, self.end = source.start, source.start + passes * self._period
        last = Counter(entry.topic.name for entry in source.read(source.topics, source.end))
        self.topics = {
            name: replace(topic, count=passes * topic.count - (passes - 1) * last[name])
            for name, topic in source.topics.items()
        }

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for number in range(self._passes):
            shift = number * self._period
            for entry in self._source.read(topics, max(start - shift, 0)):
                if entry.time < self._source.end or number == self._passes - 1:
                    yield Entry(entry.topic, entry.time + shift, partial(_later, entry, shift))

    def warm_up(self) -> None:
        self._source.warm_up()

    def close(self) -> None:
        self._source.close()


def _later(entry: Entry, shift: int, kind: Kind) -> Reading:
    reading = entry.decode(kind)
    if isinstance(reading, Transforms):
        edges = (e if e.static else replace(e, stamp=e.stamp + shift) for e in reading.edges)
        reading = replace(reading, edges=tuple(edges))
    return replace(reading, stamp=reading.stamp + shift)
