"""A flight after a target, as a source with truth. Each reading is the same however it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.matrices import to_vector
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, Reading, Transforms
from tracking_nodes.sources.data_sets.data_set import LEFT, LINK, LINK_FROM_OPTICAL
from tracking_nodes.sources.simulator.camera import RenderedView, SimulatedCamera
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.room import Room
from tracking_nodes.sources.simulator.scheduled import ScheduledSource
from tracking_nodes.sources.simulator.target.course import Course
from tracking_nodes.sources.simulator.target.exposure import Conditions, Exposure
from tracking_nodes.sources.target_truth import WORLD, TargetTruth
from tracking_nodes.sources.truth import carried
from tracking_nodes.storage.target_pictures import SHAPES, read_picture

_START = 1_000 * SECOND
_SHUTTER = 0.012
_MOUNTS = (Edge(LINK, LEFT.frame, LINK_FROM_OPTICAL),)


@dataclass(frozen=True)
class FlightTrial:
    target: str = "sign"
    """Or `pad`."""
    seed: int = 0
    seconds: float = 12.0
    rig: Rig = field(default_factory=lambda: Rig(distortion=(-0.12, 0.03)))
    """Only its camera's size, lens and rate are used."""


class TargetFlight(ScheduledSource):
    """`/tf` holds the camera's true poses. `target` is the rest of the truth."""

    def __init__(self, trial: FlightTrial) -> None:
        super().__init__(f"sim:{trial.target}")
        self._trial, self._course, rig = trial, Course(trial.seed), trial.rig
        count = round(trial.seconds * rig.rate)
        self._stamps = [_START + index * SECOND // rig.rate for index in range(count)]
        self.start, self.end = _START, self._stamps[-1]
        self.true_edges = (LINK,)
        self._view = lru_cache(maxsize=1)(self._look)
        self._sensors: dict[str, tuple[type[Reading], Callable[[int], Reading]]] = {
            "/tf_static": (Transforms, lambda stamp: Transforms(stamp, "", _MOUNTS)),
            "/tf": (Transforms, self._odometry),
            "/camera_info": (CameraInfo, partial(rig.calibration, LEFT.frame)),
            "/depth": (Depth, self._depth),
            "/image": (Image, self._colour),
        }
        for name, (kind, _) in self._sensors.items():
            self._add_topic(name, kind, self._stamps[: 1 if name == "/tf_static" else count])
        self.target = TargetTruth(
            trial.target,
            SHAPES[trial.target],
            rig.calibration(LEFT.frame, 0),
            self._trajectory(self._camera_pose),
            self._trajectory(self._course.target),
        )

    def truth(self, frame: str) -> Trajectory | None:
        assert self.target
        return carried(self.target.cameras, LEFT.frame, _MOUNTS, frame)

    def warm_up(self) -> None:
        self._colour(self.start)

    @cached_property
    def _camera(self) -> SimulatedCamera:
        return SimulatedCamera(_room(), self._trial.rig)

    @cached_property
    def _exposure(self) -> Exposure:
        name = self._trial.target
        return Exposure(SHAPES[name], read_picture(f"sim:{name}"), self._trial.rig.rays())

    @cached_property
    def _lens(self) -> Lens:
        return Lens(self._trial.rig.calibration(LEFT.frame, 0), rectified=False)

    def _trajectory(self, motion: Callable[[float], Pose]) -> Trajectory:
        poses = [motion(_time(stamp)).matrix for stamp in self._stamps]
        return Trajectory(np.array(self._stamps, np.int64), np.array(poses))

    def _measure(self, topic: str, stamp: int, kind: type[Reading]) -> Reading:
        reading = self._sensors[topic][1](stamp)
        if kind is Image and isinstance(reading, Depth):
            return Image(stamp, reading.frame, reading.metres)
        return reading

    def _camera_pose(self, time: float) -> Pose:
        return self._course.camera(time) @ LINK_FROM_OPTICAL

    def _seen(self, time: float) -> Pose:
        return self._camera_pose(time).inverse() @ self._course.target(time)

    def _look(self, stamp: int) -> RenderedView:
        return self._camera.look(self._camera_pose(_time(stamp)), _room().movers(_time(stamp)))

    def _odometry(self, stamp: int) -> Transforms:
        edge = Edge(WORLD, LINK, self._course.camera(_time(stamp)), stamp, static=False)
        return Transforms(stamp, "", (edge,))

    def _colour(self, stamp: int) -> Image:
        time, wave = _time(stamp), self._course.wave
        random = np.random.default_rng([self._trial.seed, stamp])
        before, after = (self._camera_pose(time + end * _SHUTTER / 2) for end in (-1, 1))
        turn = to_vector((before.inverse() @ after).matrix)
        smear = self._lens.pinhole.fx * np.array([-turn[4], turn[3]])
        poses = [self._seen(time + share * _SHUTTER).matrix for share in (-1 / 3, 0, 1 / 3)]
        light = 0.6 * 2.4 ** wave(time, 13, 0.9)
        conditions = Conditions(
            light, 0.4 * wave(time, 14, 0.7), 0.85 + 0.25 * wave(time, 15, 1.3), 2.5 / light**0.5
        )
        box = SHAPES[self._trial.target].box(poses[1], self._lens)
        room = self._camera.colour(self._view(stamp), random)
        return Image(
            stamp, LEFT.frame, self._exposure.take(room, smear, poses, box, conditions, random)
        )

    def _depth(self, stamp: int) -> Depth:
        view, pose = self._view(stamp), self._seen(_time(stamp)).matrix
        box = SHAPES[self._trial.target].box(pose, self._lens)
        view = view._replace(reach=self._exposure.depth(view.reach, pose, box))
        random = np.random.default_rng([self._trial.seed, stamp, 1])
        return Depth(stamp, LEFT.frame, self._camera.depth(view, random))


@cache
def _room() -> Room:
    return Room()


def _time(stamp: int) -> float:
    return (stamp - _START) / SECOND
