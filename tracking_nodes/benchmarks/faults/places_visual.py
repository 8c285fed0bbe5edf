"""Trials of `loop_closure` in a loaded map, fed by `visual_odometry`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.faults import place_score
from tracking_nodes.benchmarks.faults.place_score import PlaceStep, PlaceTrial
from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.loop_closure.result import Localised
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import PoseEstimate, Reading, Transforms
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.source import Source

_REAL = ("visual/tum_fr1_xyz", "visual/redkitchen", "visual/kitti_06")
_RGBD = {"/depth": "depth"}
_STEREO = {"/right/image": "right", "/right/camera_info": "right_info"}
_MAPPED = 0.6
"""The share of a recording that makes the map."""
_REPEATS = 2
_BEFORE, _AFTER = 2 * SECOND, 10 * SECOND
"""How long a trial runs before and after a fault."""
_FAR = 1.5, 0.8
"""Metres or radians by which a robot is carried, at least."""
_ROUGHLY, _WRONGLY = 0.3, 10.0
"""Metres by which a right and a wrong guess are off."""

_Readings = list[tuple[str, Reading]]
"""With the inputs that they are for."""


class _Recording(NamedTuple):
    name: str
    real: bool
    readings: _Readings
    poses: dict[int, Pose]
    global_map: GlobalMap

    def stretch(self, start: int, length: int, delay: int = 0) -> _Readings:
        return [
            (name, replace(one, stamp=one.stamp + delay))
            for name, one in self.readings
            if isinstance(one, Transforms) or start <= one.stamp < start + length
        ]

    def starts(self) -> list[int]:
        """Where the camera is near a mapped view. Later frames are taken, if there are any."""
        path, last = self.global_map.path(), max(self.poses)
        mapped = [Pose.from_matrix(pose) for pose in path.poses]
        near = [
            stamp
            for stamp, pose in self.poses.items()
            if stamp < last - _BEFORE and min(max(pose.distance(one)) for one in mapped) < 0.25
        ]
        return [stamp for stamp in near if stamp > path.stamps[-1]] or near


def visual_trials(data: Path | None, random: np.random.Generator) -> Iterator[PlaceTrial]:
    VisualOdometry.warm_up()
    LoopClosure.warm_up()
    rig = Rig(size=(320, 240), rate=10)
    laps = Drive(lambda time: room.path(2 * time), room.LAP, rig, movers=False)
    with open_source("sim:ring") as source:
        other = _record(source, "", real=False, length=_BEFORE).global_map
    real = [data / name for name in _REAL if (data / name).exists()] if data else []
    for path in (None, *real):
        with open_source(path) if path else Simulation(laps) as source:
            recording = _record(source, path.name if path else "sim:room", real=path is not None)
        starts = recording.starts()
        for repeat in range(_REPEATS):
            start = starts[random.integers(len(starts))]
            yield from _trials(recording, start, other, bool(repeat % 2), random)
        other = recording.global_map


def _trials(
    recording: _Recording, start: int, other: GlobalMap, localise: bool, random: np.random.Generator
) -> Iterator[PlaceTrial]:
    def run(
        fault: str, readings: _Readings, global_map: GlobalMap, guess: Pose, delay: int = 0
    ) -> PlaceTrial:
        """The readings after `_BEFORE` were moved by `delay`."""
        onset = start + _BEFORE if delay else 0
        with closing(Pipeline(LoopClosure, {"localise": localise})) as pipeline:
            closure = pipeline.capability
            assert isinstance(closure, LoopClosure)
            closure.load(global_map)
            pipeline.add("initial_pose", PoseEstimate(start, "map", guess, np.eye(6)))
            steps = [
                PlaceStep(one.stamp, one.map_from_base, reference, closure.diagnostics())
                for one in _play(readings, pipeline)
                if (reference := recording.poses.get(one.stamp - delay * (one.stamp >= onset)))
            ]
        return place_score.score(closure.NAME, recording.name, recording.real, fault, steps, onset)

    def off(metres: float) -> Pose:
        direction = random.normal(size=3)
        shift = metres * direction / np.linalg.norm(direction)
        return recording.poses[start] @ Pose(tuple(shift.tolist()))

    readings, own = recording.stretch(start, _AFTER), recording.global_map
    yield run(place_score.SOUND, readings, own, off(_ROUGHLY))
    yield run(place_score.WRONG_START, readings, own, off(_WRONGLY))
    yield run(place_score.WRONG_MAP, readings, other, Pose())
    onset, last = start + _BEFORE, max(recording.poses)
    left = recording.poses[max(stamp for stamp in recording.poses if stamp < onset)]
    targets = [
        stamp
        for stamp, pose in recording.poses.items()
        if stamp < last - _BEFORE and np.greater(pose.distance(left), _FAR).any()
    ]
    if targets:
        target = targets[random.integers(len(targets))]
        delay = onset + SECOND // 10 - target
        carried = recording.stretch(start, _BEFORE) + recording.stretch(target, _AFTER, delay)
        yield run(place_score.KIDNAPPED, carried, own, off(_ROUGHLY), delay)


def _play(
    readings: Sequence[tuple[str, Reading]], back: Pipeline[Localised]
) -> Iterator[Localised]:
    with closing(Pipeline(VisualOdometry, {})) as front:
        for name in {name for name, _ in readings if name}:
            front.connect(name, name)
        for name, reading in readings:
            for step in feed(front, name, reading):
                for keyframe in step.result.keyframes:
                    back.add("keyframe", keyframe)
                if odometry := step.result.odometry:
                    yield from (one.result for one in feed(back, "odometry", odometry))


def _record(source: Source, name: str, real: bool, length: int | None = None) -> _Recording:
    inputs = {"/tf_static": "", "/camera_info": "camera_info", "/image": "image"}
    inputs |= _RGBD if "/depth" in source.topics else _STEREO
    end = source.start + length if length else source.end
    read = takewhile(
        lambda one: one[1].stamp <= end, source.readings(inputs.keys() & source.topics)
    )
    readings = [(inputs[topic], reading) for topic, reading in read]
    poses, global_map = {}, None
    with closing(Pipeline(LoopClosure, {})) as pipeline:
        closure = pipeline.capability
        assert isinstance(closure, LoopClosure)
        for one in _play(readings, pipeline):
            if one.map_from_base:
                poses[one.stamp] = one.map_from_base
            if not global_map and one.stamp - source.start > _MAPPED * (end - source.start):
                global_map = closure.current_map()
    assert global_map
    return _Recording(name, real, readings, poses, global_map)
