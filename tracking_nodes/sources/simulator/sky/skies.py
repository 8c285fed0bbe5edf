"""The simulated telescopes as sources, at one frame a second."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image, Reading
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.sources.simulator.sky.spot_pattern import SpotPattern
from tracking_nodes.sources.simulator.sky.star_field import StarField
from tracking_nodes.sources.source import Entry, Kind, Source, Topic
from tracking_nodes.sources.video import FRAME, TOPIC

REFERENCE = "/reference/image"

_Camera = tuple[int, Callable[[int], Array]]
"""How many frames it takes, and each one's pixels."""


class Telescope(Source):
    def __init__(self, name: str, cameras: Mapping[str, _Camera]) -> None:
        super().__init__(name, "simulation")
        self._cameras = cameras
        self.topics = {topic: Topic(topic, IMAGE, n, Image) for topic, (n, _) in cameras.items()}
        self.start = 1000 * SECOND
        self.end = self.start + (self.topics[TOPIC].count - 1) * SECOND

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for index, stamp in enumerate(range(self.start, self.end + 1, SECOND)):
            for name, (count, expose) in self._cameras.items():
                if name in topics and index < count and stamp >= start:
                    yield Entry(self.topics[name], stamp, partial(_image, expose, index, stamp))


def open_sky(name: str) -> Source:
    if name == "sim:hartmann":
        pattern = SpotPattern()
        cameras = {REFERENCE: (1, lambda _: pattern.reference()), TOPIC: (5, pattern.image)}
        return Telescope(name, cameras)
    field = StarField(name.removeprefix("sim:"))
    return Telescope(name, {TOPIC: (field.frames, field.image)})


def _image(expose: Callable[[int], Array], index: int, stamp: int, kind: Kind) -> Reading:
    return Image(stamp, FRAME, expose(index))
