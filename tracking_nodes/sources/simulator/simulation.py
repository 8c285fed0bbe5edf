"""One lap of the room, as a source. Each reading is the same however the source is read."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, Reading, Scan, Transforms
from tracking_nodes.messages.convert import message_type
from tracking_nodes.sources.simulator import camera, robot, scanner
from tracking_nodes.sources.simulator.room import LAP, Room
from tracking_nodes.sources.source import Entry, Source, Topic

SIMULATION = "sim:room"
IMAGE_TOPIC = "/image"

_START = 1_000 * SECOND
_CAMERA_RATE, _SCAN_RATE, _ODOMETRY_RATE = 15, 10, 30


class _Sensor(NamedTuple):
    kind: type[Reading]
    stamps: list[int]
    measure: Callable[[int], Reading]


class Simulation(Source):
    def __init__(self, seconds: float = LAP) -> None:
        super().__init__(SIMULATION, "simulation")
        self.start, self.end = _START, _START + nanoseconds(seconds)
        self._view = lru_cache(maxsize=1)(self._look)
        frames, ticks = self._stamps(_CAMERA_RATE), self._stamps(_ODOMETRY_RATE)
        self._odometry = dict(zip(ticks, robot.odometry(list(map(_time, ticks))), strict=True))
        self._sensors = {
            "/tf_static": _Sensor(Transforms, [_START], self._mounts),
            "/tf": _Sensor(Transforms, ticks, self._wheels),
            "/camera_info": _Sensor(CameraInfo, frames, self._calibration),
            "/depth": _Sensor(Depth, frames, self._depth),
            IMAGE_TOPIC: _Sensor(Image, frames, self._colour),
            "/scan": _Sensor(Scan, self._stamps(_SCAN_RATE), self._scan),
        }
        self.topics = {
            name: Topic(name, message_type(sensor.kind), len(sensor.stamps), sensor.kind)
            for name, sensor in self._sensors.items()
        }

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        wanted = [name for name in self._sensors if name in topics]
        schedule = [(stamp, name) for name in wanted for stamp in self._sensors[name].stamps]
        for stamp, name in sorted(schedule, key=lambda item: item[0]):
            if stamp >= start:
                yield Entry(self.topics[name], stamp, partial(self._measure, name, stamp))

    def warm_up(self) -> None:
        self._colour(self.start)

    def true_box(self, stamp: int) -> Box:
        """The cart in the camera's image: for scoring, and as the box that a user would draw."""
        time = _time(stamp)
        return camera.box_round(self._room.target(time), robot.true_pose(robot.OPTICAL, time))

    @cached_property
    def _room(self) -> Room:
        return Room()

    @cached_property
    def _camera(self) -> camera.Camera:
        return camera.Camera(self._room)

    def _stamps(self, rate: int) -> list[int]:
        count = (self.end - _START) * rate // SECOND + 1
        return [_START + index * SECOND // rate for index in range(count)]

    def _measure(self, topic: str, stamp: int, kind: type[Reading]) -> Reading:
        reading = self._sensors[topic].measure(stamp)
        if kind is Image and isinstance(reading, Depth):
            return Image(stamp, reading.frame, reading.metres)
        return reading

    def _look(self, stamp: int) -> camera.View:
        return self._camera.look(robot.true_pose(robot.OPTICAL, _time(stamp)), _time(stamp))

    def _mounts(self, stamp: int) -> Transforms:
        return Transforms(stamp, "", robot.MOUNTS)

    def _wheels(self, stamp: int) -> Transforms:
        edge = Edge("odom", robot.BASE, self._odometry[stamp], stamp, static=False)
        return Transforms(stamp, "", (edge,))

    def _calibration(self, stamp: int) -> CameraInfo:
        lens = ("plumb_bob", np.zeros(5), np.eye(3), camera.K @ np.eye(3, 4))
        return CameraInfo(stamp, robot.OPTICAL, camera.WIDTH, camera.HEIGHT, camera.K, *lens)

    def _colour(self, stamp: int) -> Image:
        pixels = self._camera.colour(self._view(stamp), np.random.default_rng([0, stamp]))
        return Image(stamp, robot.OPTICAL, pixels)

    def _depth(self, stamp: int) -> Depth:
        metres = self._camera.depth(self._view(stamp), np.random.default_rng([1, stamp]))
        return Depth(stamp, robot.OPTICAL, metres)

    def _scan(self, stamp: int) -> Scan:
        shapes = self._room.fixed + self._room.moving(_time(stamp))
        pose = robot.true_pose(scanner.FRAME, _time(stamp))
        return scanner.scan(shapes, pose, stamp, np.random.default_rng([2, stamp]))


def _time(stamp: int) -> float:
    return (stamp - _START) / SECOND
