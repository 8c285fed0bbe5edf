"""One source for several replays that run side by side, with ORB timed on its pictures."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from tracking_nodes.benchmarks.slam.orb_timer import OrbTimer
from tracking_nodes.core.stream.readings import Image, Imu, Reading
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC
from tracking_nodes.sources.source import Entry, Kind, Source

_WHEELS = "/tf"


class SharedSource(Source):
    """Each message is decoded or rendered once, if its readers keep in step.

    It leaves out the wheels' TF, and by default the IMU.
    """

    def __init__(self, source: Source, with_imu: bool = False) -> None:
        super().__init__(source.name, source.format)
        self.topics = {
            name: topic
            for name, topic in source.topics.items()
            if name != _WHEELS and (with_imu or topic.kind is not Imu)
        }
        self.start, self.end, self.notes = source.start, source.end, source.notes
        self._source = source
        self._latest: dict[tuple[str, Kind], tuple[int, Reading]] = {}
        self.orb = OrbTimer()

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for entry in self._source.read(topics, start):
            yield replace(entry, decode=partial(self._decode, entry))

    def _decode(self, entry: Entry, kind: Kind) -> Reading:
        key = entry.topic.name, kind
        if key not in self._latest or self._latest[key][0] != entry.time:
            reading = entry.decode(kind)
            self._latest[key] = entry.time, reading
            if entry.topic.name == IMAGE_TOPIC and isinstance(reading, Image):
                self.orb.add(reading)
        return self._latest[key][1]
