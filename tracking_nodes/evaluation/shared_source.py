"""One source for several replays that run side by side, with ORB timed on its pictures."""

import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import cv2

from tracking_nodes.core.arrays import to_8bit
from tracking_nodes.core.stream.readings import Image, Reading
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC
from tracking_nodes.sources.source import Entry, Kind, Source

_WHEELS = "/tf"


class SharedSource(Source):
    """Each message is decoded or rendered once, if its readers keep in step. It has no wheel TF."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.name, source.format)
        self.topics = {name: topic for name, topic in source.topics.items() if name != _WHEELS}
        self.start, self.end, self.notes = source.start, source.end, source.notes
        self._source = source
        self._latest: dict[tuple[str, Kind], tuple[int, Reading]] = {}
        self._orb = cv2.ORB_create(1000)
        self._orb_seconds: list[float] = []

    @property
    def orb_ms(self) -> float:
        """The mean CPU time of `cv2.ORB_create(1000).detectAndCompute` on a grey left picture."""
        return 1000 * sum(self._orb_seconds) / max(len(self._orb_seconds), 1)

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for entry in self._source.read(topics, start):
            yield replace(entry, decode=partial(self._decode, entry))

    def _decode(self, entry: Entry, kind: Kind) -> Reading:
        key = entry.topic.name, kind
        if key not in self._latest or self._latest[key][0] != entry.time:
            reading = entry.decode(kind)
            self._latest[key] = entry.time, reading
            if entry.topic.name == IMAGE_TOPIC and isinstance(reading, Image):
                self._time_orb(reading)
        return self._latest[key][1]

    def _time_orb(self, image: Image) -> None:
        pixels = to_8bit(image.pixels)
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels
        if not self._orb_seconds:
            # Odometry is warmed up too.
            self._orb.detectAndCompute(grey, None)
        before = time.process_time()
        self._orb.detectAndCompute(grey, None)
        self._orb_seconds.append(time.process_time() - before)
