"""The part of a source that `player` and `replay` use."""

import dataclasses
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile

from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stamps import SECOND, nanoseconds, seconds_text
from tracking_nodes.core.stream.readings import CameraInfo, Transforms
from tracking_nodes.messages.fields import frame_name
from tracking_nodes.messages.transforms import is_static
from tracking_nodes.sources.source import Entry, Source, ready


@dataclass(frozen=True)
class PlayerParameters(Parameters):
    source: str = parameter("", "A bag, a video, a folder of images, a data set or `sim:NAME`.")
    rate: float = parameter(
        1.0,
        "Speed as a multiple of real time. 0 does not wait at all.",
        limits=(0, 1000),
        live=True,
    )
    start: float = parameter(
        0.0, "Where to begin, from the source's start.", unit="s", limits=(0, 1e9)
    )
    loop: bool = parameter(False, "Play again and again.", live=True)
    passes: int = parameter(
        1,
        "Play it so many times with its stamps running on, for a long run. Points' absolute times "
        "stay as they were.",
        limits=(1, 100_000),
    )
    lock_step: bool = parameter(
        False, "Send each message only when this package's nodes have handled the last."
    )
    wait_for: tuple[str, ...] = parameter(
        (), "Nodes that must subscribe before playing starts. Empty waits for any one."
    )
    skip_frames: tuple[str, ...] = parameter(
        (), "Child frames whose recorded TF edges are left out, so that a node can own them."
    )


class Playback:
    """`topics` of a source from `offset` seconds in, without the TF edges to `skip_frames`."""

    def __init__(
        self,
        source: Source,
        topics: Collection[str],
        offset: float,
        skip_frames: Collection[str],
        duration: float | None = None,
    ) -> None:
        self._source = source
        self._topics = list(topics)
        self._skipped = set(map(frame_name, skip_frames))
        self.start = source.start + nanoseconds(offset)
        self._limit = math.inf if duration is None else self.start + nanoseconds(duration)
        self.end = int(min(self._limit, source.end))
        if not source.start <= self.start <= source.end:
            length = seconds_text(source.end - source.start, 3)
            raise ParameterError(f"start is {offset:g} s, but {source.name} lasts {length} s")

    def __iter__(self) -> Iterator[Entry]:
        for entries in (self._latched(), self._source.read(self._topics, self.start)):
            for entry in takewhile(lambda entry: entry.time <= self._limit, entries):
                if entry.topic.kind is Transforms:
                    yield from self._without_skipped(entry)
                else:
                    yield entry

    def _latched(self) -> Iterator[Entry]:
        """Static TF and the last calibrations from before the start, which may not come again."""
        if self.start == self._source.start:
            return
        for name in self._topics:
            if is_static(name):
                entries = self._before_start(name, self._source.start)
            elif self._source.topics[name].kind is CameraInfo:
                entries = self._last_before_start(name)
            else:
                continue
            yield from (dataclasses.replace(entry, time=self.start) for entry in entries)

    def _last_before_start(self, topic: str) -> list[Entry]:
        """It looks ever further back, so that little of a long bag is read."""
        reach = SECOND // 2
        while not (entries := self._before_start(topic, self.start - reach)):
            if self.start - reach <= self._source.start:
                break
            reach *= 4
        return entries[-1:]

    def _before_start(self, topic: str, since: int) -> list[Entry]:
        entries = self._source.read([topic], max(since, self._source.start))
        return list(takewhile(lambda entry: entry.time < self.start, entries))

    def _without_skipped(self, entry: Entry) -> Iterator[Entry]:
        try:
            transforms = entry.decode(Transforms)
        except DataError as error:
            self._source.note(f"{entry.topic.name}: {error}; such messages are skipped")
            return
        assert isinstance(transforms, Transforms)
        if edges := tuple(edge for edge in transforms.edges if edge.child not in self._skipped):
            yield Entry(entry.topic, entry.time, ready(Transforms(transforms.stamp, "", edges)))
