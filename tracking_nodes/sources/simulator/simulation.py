"""A drive through a scene, as a source. Each reading is the same however the source is read."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import (
    CameraInfo,
    Cloud,
    Depth,
    Image,
    Imu,
    Reading,
    Scan,
    Transforms,
)
from tracking_nodes.sources.simulator import camera, imu, lidar, robot, scanner
from tracking_nodes.sources.simulator.drive import DRIVES, Drive
from tracking_nodes.sources.simulator.people import person
from tracking_nodes.sources.simulator.rig import RIGHT_OPTICAL
from tracking_nodes.sources.simulator.room import Room
from tracking_nodes.sources.simulator.scene import Scene
from tracking_nodes.sources.simulator.scheduled import ScheduledSource
from tracking_nodes.sources.simulator.shapes import Shape
from tracking_nodes.sources.truth import carried, mounted

IMAGE_TOPIC = "/image"

_START = 1_000 * SECOND
_SCAN_RATE, _ODOMETRY_RATE, _IMU_RATE = 10, 30, 100
_NOISE_SEEDS = {robot.OPTICAL: 0, RIGHT_OPTICAL: 3}


class _Sensor(NamedTuple):
    kind: type[Reading]
    stamps: list[int]
    measure: Callable[[int], Reading]


class Simulation(ScheduledSource):
    def __init__(self, drive: Drive = DRIVES["sim:room"], *, seconds: float | None = None) -> None:
        """`seconds` cuts the drive short, or lets it run on."""
        super().__init__(drive.name)
        self._drive, rig = drive, drive.rig
        self.start = _START
        self.end = _START + nanoseconds(drive.seconds if seconds is None else seconds)
        self._view = lru_cache(maxsize=2)(self._look)
        self._frames = frames = self._stamps(rig.rate)
        self._ticks = sorted({*self._stamps(_ODOMETRY_RATE), frames[-1]})
        left, right = robot.OPTICAL, RIGHT_OPTICAL
        self._sensors = {
            "/tf_static": _Sensor(Transforms, [_START], self._mounts),
            "/tf": _Sensor(Transforms, self._ticks, self._wheels),
            imu.TOPIC: _Sensor(Imu, self._stamps(_IMU_RATE), self._inertial),
            "/camera_info": _Sensor(CameraInfo, frames, partial(rig.calibration, left)),
            "/right/camera_info": _Sensor(CameraInfo, frames, partial(rig.calibration, right)),
            "/depth": _Sensor(Depth, frames, self._depth),
            "/right/image": _Sensor(Image, frames, partial(self._colour, right)),
            IMAGE_TOPIC: _Sensor(Image, frames, partial(self._colour, left)),
            "/scan": _Sensor(Scan, self._stamps(_SCAN_RATE), self._scan),
            "/points": _Sensor(Cloud, self._stamps(lidar.RATE), self._sweep),
        }
        if not drive.wheels:
            del self._sensors["/tf"]
        for name, sensor in self._sensors.items():
            self._add_topic(name, sensor.kind, sensor.stamps)

    def warm_up(self) -> None:
        self._colour(robot.OPTICAL, self.start)

    def truth(self, frame: str) -> Trajectory | None:
        poses = np.array([self._drive.path(_time(stamp)).matrix for stamp in self._frames])
        base = Trajectory(np.array(self._frames, np.int64), poses)
        return carried(base, robot.BASE, self._drive.rig.mounts, frame)

    def true_pose(self, frame: str, stamp: int) -> Pose:
        """`scene_from_frame`, at any stamp."""
        return self._drive.path(_time(stamp)) @ mounted(self._drive.rig.mounts, robot.BASE, frame)

    def true_cart(self, stamp: int) -> Shape:
        assert isinstance(self._scene, Room)
        return self._scene.target(_time(stamp))

    def true_box(self, stamp: int) -> Box:
        """The room's cart in the image: for scoring, and as the box that a user would draw."""
        cart, pose = self.true_cart(stamp), self.true_pose(robot.OPTICAL, stamp)
        return camera.box_round(cart, pose, self._drive.rig.pinhole)

    @cached_property
    def _scene(self) -> Scene:
        return _built(self._drive.scene)

    @cached_property
    def _camera(self) -> camera.SimulatedCamera:
        return camera.SimulatedCamera(self._scene, self._drive.rig)

    @cached_property
    def _odometry(self) -> dict[int, Pose]:
        poses = robot.odometry(self._drive.path, list(map(_time, self._ticks)))
        return dict(zip(self._ticks, poses, strict=True))

    def _stamps(self, rate: int) -> list[int]:
        count = (self.end - _START) * rate // SECOND + 1
        return [_START + index * SECOND // rate for index in range(count)]

    def _measure(self, topic: str, stamp: int, kind: type[Reading]) -> Reading:
        reading = self._sensors[topic].measure(stamp)
        if kind is Image and isinstance(reading, Depth):
            return Image(stamp, reading.frame, reading.metres)
        return reading

    def _movers(self, stamp: int) -> list[list[Shape]]:
        time, scene = _time(stamp), self._scene
        walkers = [
            person(scene.outfit, *Planar.of(walk(time)), time) for walk in self._drive.walkers
        ]
        return scene.movers(time) + walkers if self._drive.movers else walkers

    def _look(self, frame: str, stamp: int) -> camera.RenderedView:
        return self._camera.look(self.true_pose(frame, stamp), self._movers(stamp))

    def _mounts(self, stamp: int) -> Transforms:
        return Transforms(stamp, "", self._drive.rig.mounts)

    def _wheels(self, stamp: int) -> Transforms:
        edge = Edge("odom", robot.BASE, self._odometry[stamp], stamp, static=False)
        return Transforms(stamp, "", (edge,))

    def _inertial(self, stamp: int) -> Imu:
        mount, path = mounted(self._drive.rig.mounts, robot.BASE, imu.FRAME), self._drive.path
        random = np.random.default_rng([5, stamp])
        return imu.sample(lambda at: path(_time(at)) @ mount, stamp, _IMU_RATE, random)

    def _colour(self, frame: str, stamp: int) -> Image:
        random = np.random.default_rng([_NOISE_SEEDS[frame], stamp])
        return Image(stamp, frame, self._camera.colour(self._view(frame, stamp), random))

    def _depth(self, stamp: int) -> Depth:
        view = self._view(robot.OPTICAL, stamp)
        metres = self._camera.depth(view, np.random.default_rng([1, stamp]))
        return Depth(stamp, robot.OPTICAL, metres)

    def _shapes(self, stamp: int) -> list[Shape]:
        return self._scene.fixed + [part for parts in self._movers(stamp) for part in parts]

    def _scan(self, stamp: int) -> Scan:
        pose = self.true_pose(scanner.FRAME, stamp)
        return scanner.scan(self._shapes(stamp), pose, stamp, np.random.default_rng([2, stamp]))

    def _sweep(self, stamp: int) -> Cloud:
        """What moves stands still for it, as in the middle of the turn."""
        shapes = self._shapes(stamp + SECOND // (2 * lidar.RATE))
        pose = partial(self.true_pose, lidar.FRAME)
        random = np.random.default_rng([4, stamp])
        return lidar.sweep(shapes, pose, stamp, random, self._drive.rig.lidar_pattern)


@lru_cache(maxsize=1)
def _built(scene: Callable[[], Scene]) -> Scene:
    """Painting is the slow part of a short drive, so the next drive reuses the scene."""
    return scene()


def _time(stamp: int) -> float:
    return (stamp - _START) / SECOND
