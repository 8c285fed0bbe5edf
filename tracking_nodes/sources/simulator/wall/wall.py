"""The wall as a source. Each reading is the same however the source is read."""

import numpy as np

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import CameraInfo, Image, Reading, Scan, Transforms
from tracking_nodes.sources.simulator.scheduled import ScheduledSource
from tracking_nodes.sources.simulator.wall import camera, scanner
from tracking_nodes.sources.simulator.wall.stage import FRAME, Stage

NAME = "sim:wall"
MOUNTS = tuple(
    Edge(FRAME, child, pose)
    for child, pose in {**scanner.MOUNTS, camera.FRAME: camera.MOUNT}.items()
)

_START = 1_000 * SECOND
_SCANNERS = {"/scan": "laser", "/scan2": "laser2"}


class Wall(ScheduledSource):
    def __init__(self, stage: Stage) -> None:
        super().__init__(NAME)
        self.stage = stage
        self.start, self.end = _START, _START + nanoseconds(stage.seconds)
        frames = self._stamps(camera.RATE, 0.004)
        self._add_topic("/tf_static", Transforms, [_START])
        self._add_topic("/camera_info", CameraInfo, frames)
        self._add_topic("/image", Image, frames)
        self._add_topic("/scan", Scan, self._stamps(scanner.RATE, 0.0))
        self._add_topic("/scan2", Scan, self._stamps(scanner.RATE, 0.011))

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
