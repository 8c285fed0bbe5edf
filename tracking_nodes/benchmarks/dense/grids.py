"""Maps a simulated drive with each sensor, from true poses and from the package's own."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from tracking_nodes.benchmarks.dense.metrics import FloorPlan, GridScore, score
from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.trajectory_metrics import umeyama
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.dense_map import DenseMap
from tracking_nodes.core.dense_map.parameters import LIDAR, RGBD, STEREO
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.loop_closure import topics as loop_topics
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Grid, Reading, Transforms
from tracking_nodes.core.stream.readings import Path as PathReading
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.simulator import lidar, raycast, robot
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.shapes import table
from tracking_nodes.sources.simulator.simulation import Simulation

TRUE, CLOSED, OPEN = "true", "wheels and loop_closure", "wheels alone"
"""Where the poses come from."""
RANGES = {RGBD: 4.0, STEREO: 4.0, LIDAR: 15.0}
"""Metres within which a wall in view must be found."""

_INPUTS = {
    "/camera_info": "camera_info",
    "/right/camera_info": "right_info",
    "/depth": "depth",
    "/image": "image",
    "/right/image": "right",
    "/points": "points",
}
_RATE = 5
"""Hz of the images that are rendered for mapping. With its default period it takes no more."""
_FEWEST_VIEWS = 3
"""That must have had a place in view, half a second apart."""

Stream = Iterable[tuple[str, Reading]]


class Slam(NamedTuple):
    sent: dict[int, list[tuple[str, Reading]]]
    """What `loop_closure` sent, by stamp."""
    path: PathReading
    """Its last."""


def run_slam(drive: Drive, advance: Callable[[float], None]) -> Slam:
    """RGB-D odometry and loop closure, with the wheels' odometry on TF."""
    sent: dict[int, list[tuple[str, Reading]]] = defaultdict(list)
    mappers: list[LoopClosure] = []

    def watch(step: Step[Any]) -> None:
        if isinstance(step.capability, LoopClosure):
            mappers[:] = [step.capability]
            sent[step.result.stamp] += (("/tf", one) for one in step.output(loop_topics.EDGE))
            if step.result.stamp % SECOND == 0:
                sent[step.result.stamp] += (("path", one) for one in step.output(loop_topics.PATH))

    def carry_on(share: float) -> bool:
        advance(share)
        return True

    replay = Replay(Simulation(drive), values_of({"visual_odometry": {}, "loop_closure": {}}))
    replay.watchers.append(watch)
    with tempfile.TemporaryDirectory() as folder:
        replay.run(Path(folder), carry_on, with_bag=False)
    return Slam(sent, cast(PathReading, mappers[0].views()(loop_topics.PATH.topic)))


def readings(drive: Drive, advance: Callable[[float], None]) -> Iterator[tuple[str, Reading]]:
    source = Simulation(replace(drive, rig=replace(drive.rig, rate=_RATE)))
    for entry in source.read([*_INPUTS, "/tf", "/tf_static"]):
        advance((entry.time - source.start) / (source.end - source.start))
        assert entry.topic.kind
        yield entry.topic.name, entry.decode(entry.topic.kind)


def map_drive(
    drive: Drive,
    stream: Stream,
    slam: Slam,
    cases: Iterable[tuple[str, str]],
    values: Mapping[str, Any],
) -> dict[tuple[str, str], Grid]:
    """A grid for each sensor and source of poses, from one pass over the readings."""
    source = Simulation(drive)
    pipelines = {case: Pipeline(DenseMap, {**values, "sensor": case[0]}) for case in cases}
    for pipeline, (topic, name) in itertools.product(pipelines.values(), _INPUTS.items()):
        pipeline.connect(name, topic)
    for topic, reading in stream:
        for (_, poses), pipeline in pipelines.items():
            given = [(_INPUTS.get(topic, topic), reading)]
            if topic == "/tf" and poses == TRUE:
                pose = source.true_pose(robot.BASE, reading.stamp)
                edge = Edge("odom", robot.BASE, pose, reading.stamp, static=False)
                given = [(topic, Transforms(reading.stamp, "", (edge,)))]
            elif topic == "/tf" and poses == CLOSED:
                given += slam.sent.get(reading.stamp, ())
            for name, one in given:
                if not pipeline.capability.ignores(name):
                    feed(pipeline, name, one)
    for (_, poses), pipeline in pipelines.items():
        list(pipeline.steps(final=True))
        if poses == CLOSED:
            pipeline.add("path", slam.path)
        pipeline.finish()
    return {
        case: cast(DenseMap, one.capability).painter().grid() for case, one in pipelines.items()
    }


def score_grids(
    drive: Drive, grids: Mapping[tuple[str, str], Grid], slam: Slam, values: Mapping[str, Any]
) -> dict[tuple[str, str], GridScore]:
    """An estimated map is laid on the scene by the rigid fit of the keyframes to the true path."""
    source, shapes = Simulation(drive), drive.scene().fixed
    band = values["min_height"], values["max_height"]
    true = np.array([source.true_pose(robot.BASE, int(at)).translation for at in slam.path.stamps])
    placed = {
        TRUE: np.eye(4),
        CLOSED: umeyama(slam.path.poses[:, :3, 3], true, with_scale=False)[1],
        OPEN: source.true_pose(robot.BASE, source.start).matrix,
    }
    plan, solids = FloorPlan(shapes, *band), table(shapes)
    sensors = {sensor for sensor, _ in grids}
    walls = {one: _walls_in_view(drive, solids, one, band, values["resolution"]) for one in sensors}
    return {
        case: score(grid, placed[case[1]], plan, walls[case[0]]) for case, grid in grids.items()
    }


def _walls_in_view(
    drive: Drive, solids: Array, sensor: str, band: tuple[float, float], cell: float
) -> Array:
    """One place for each cell in which the sensor's rays, free of noise, meet an obstacle."""
    source, seen = Simulation(drive), []
    if sensor == LIDAR:
        frame, rays = lidar.FRAME, lidar.USUAL.beams()[::2]
    else:
        frame, rays = robot.OPTICAL, drive.rig.rays()[::8, ::4]
    windows = np.tile([0, len(rays), 0, rays.shape[1]], (len(solids), 1))
    for stamp in range(source.start, source.end, SECOND // 2):
        pose = source.true_pose(frame, stamp).matrix
        reach = raycast.cast(solids, windows, pose[:3, 3].copy(), rays @ pose[:3, :3].T)[0]
        near = reach < RANGES[sensor]
        if sensor == STEREO:
            # The right camera must see it too.
            near &= rays[..., 0] - drive.rig.baseline / reach >= rays[0, 0, 0]
        points = matrices.apply(pose, rays[near] * reach[near, None])
        places = points[(points[:, 2] > band[0] + cell) & (points[:, 2] < band[1] - cell), :2]
        seen.append(places[np.unique(np.floor(places / cell) @ (1, 1j), return_index=True)[1]])
    places = np.concatenate(seen)
    cells = np.floor(places / cell) @ (1, 1j)
    _, first, views = np.unique(cells, return_index=True, return_counts=True)
    return places[first[views >= _FEWEST_VIEWS]]
