"""The wall as a source. Each reading is the same however the source is read."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import CameraInfo, Image, Reading, Scan, Transforms
from tracking_nodes.messages.convert import message_type
from tracking_nodes.sources.simulator.wall import camera, scanner
from tracking_nodes.sources.simulator.wall.stage import FRAME, Stage
from tracking_nodes.sources.source import Entry, Source, Topic

NAME = "sim:wall"
MOUNTS = tuple(
    Edge(FRAME, child, pose)
    for child, pose in {**scanner.MOUNTS, camera.FRAME: camera.MOUNT}.items()
)

_START = 1_000 * SECOND
_SCANNERS = {"/scan": "laser", "/scan2": "laser2"}


class Wall(Source):
    def __init__(self, stage: Stage) -> None:
        super().__init__(NAME, "simulation")
        self.stage = stage
        self.start, self.end = _START, _START + nanoseconds(stage.seconds)
        frames = self._stamps(camera.RATE, 0.004)
        self._schedule: dict[str, tuple[type[Reading], range]] = {
            "/tf_static": (Transforms, range(_START, _START + 1)),
            "/camera_info": (CameraInfo, frames),
            "/image": (Image, frames),
            "/scan": (Scan, self._stamps(scanner.RATE, 0.0)),
            "/scan2": (Scan, self._stamps(scanner.RATE, 0.011)),
        }
        self.topics = {
            name: Topic(name, message_type(kind), len(stamps), kind)
            for name, (kind, stamps) in self._schedule.items()
        }

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        wanted = [(name, stamps) for name, (_, stamps) in self._schedule.items() if name in topics]
        due = [(stamp, name) for name, stamps in wanted for stamp in stamps if stamp >= start]
        for stamp, name in sorted(due, key=lambda item: item[0]):
            yield Entry(self.topics[name], stamp, partial(self._measure, name, stamp))

    def time(self, stamp: int) -> float:
        """As the stage counts it."""
        return (stamp - self.start) / SECOND

    def _stamps(self, rate: int, phase: float) -> range:
        """The sensors are not synchronised."""
        return range(self.start + nanoseconds(phase), self.end + 1, SECOND // rate)

    def _measure(self, topic: str, stamp: int, kind: type[Reading]) -> Reading:
        random = np.random.default_rng([self.stage.seed, stamp])
        if topic in _SCANNERS:
            return scanner.scan(self.stage, _SCANNERS[topic], self.time(stamp), stamp, random)
        if topic == "/image":
            return Image(stamp, camera.FRAME, camera.picture(self.stage, self.time(stamp), random))
        return Transforms(stamp, "", MOUNTS) if topic == "/tf_static" else camera.calibration(stamp)
