"""The CPU time and memory of `dense_map` on a recording, beside Open3D's TSDF integration."""

import importlib.util
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.trajectory_metrics import pose_at
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map import topics
from tracking_nodes.core.dense_map.dense_map import DenseMap
from tracking_nodes.core.dense_map.result import Integration
from tracking_nodes.core.dense_map.sensors import DEPTH_NOISE, reach_of
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Cloud, Depth, Transforms
from tracking_nodes.sources.source import Source

_FACE = Pinhole(256, 256, 255.5, 127.5, 512, 256)
"""Open3D integrates only depth images, so it gets a sweep as four of these."""
_TRUNCATION, _BLOCK = 4.0, 8
"""Voxels: Open3D's band round a surface, and the side of its blocks. Both are half its defaults,
which makes it faster."""
_BLOCKS, _VOXEL_BYTES = 100_000, 12
"""Room enough that it is not timed while it grows; and a float with four 16-bit numbers."""
_PAUSE = 2 * SECOND
"""Between two passes over a recording."""


@dataclass
class DenseCost:
    sensor: str = ""
    readings: int = 0
    mapped: int = 0
    seconds: float = 0.0
    peer_seconds: float = 0.0
    peer_seconds_on_mapped: float = 0.0
    peer_points: int = 0
    peer_megabytes: float = 0.0
    surface: float = 0.0
    """Square metres: one face for each point of the cloud."""
    megabytes: tuple[float, ...] = ()
    """After each pass."""


def has_peer() -> bool:
    return importlib.util.find_spec("open3d") is not None


def measure(
    source: Source, values: Mapping[str, Any], advance: Callable[[float], None]
) -> DenseCost:
    """Both get the true poses. The second pass over the same readings only measures memory."""
    pipeline = Pipeline(DenseMap, values)
    mapper, cost = cast(DenseMap, pipeline.capability), DenseCost()
    for one in (topics.POINTS, topics.DEPTH, topics.IMAGE, topics.CAMERA_INFO):
        if f"/{one.topic}" in source.topics and not mapper.ignores(one.name):
            pipeline.connect(one.name, f"/{one.topic}")
    if not (sensor := mapper.sensor):
        raise DataError(f"{source.name} has neither /points nor /depth")
    peer = Tsdf(mapper) if has_peer() else None
    for number in range(2):
        for step in _steps(source, pipeline, number * (source.end - source.start + _PAUSE)):
            advance((step.result.stamp - source.start) / (2 * (source.end - source.start) + _PAUSE))
            if peer and not number:
                cost.peer_seconds += (seconds := peer.integrate(step))
                cost.peer_seconds_on_mapped += seconds * step.result.mapped
        pipeline.finish()
        if not number:
            summary, cost.sensor = pipeline.summary(), sensor
            cost.readings, cost.mapped = (
                int(summary["frames"]),
                cast(int, mapper.figures()["views"]),
            )
            cost.seconds = summary["cpu_ms_mean"] * cost.readings / 1000
            cost.surface = len(mapper.painter().cloud().points) * values["resolution"] ** 2
        submaps = mapper.painter().submaps
        cost.megabytes += (sum(one.voxels.nbytes + len(one.free.data) for one in submaps) / 1e6,)
    if peer and cost.mapped:
        cost.peer_points, cost.peer_megabytes = peer.result()
    if not cost.mapped:
        raise DataError(f"no reading of {source.name} could be mapped: {pipeline.matcher.obstacle}")
    return cost


def _steps(source: Source, pipeline: Pipeline[Any], delay: int) -> Iterator[Step[Integration]]:
    names = {topic: name for name, topic in pipeline.capability.topics.items()}
    tree, truth, root = pipeline.capability.tree, None, ""
    for entry in source.read([*names, "/tf_static"]):
        assert entry.topic.kind
        reading = entry.decode(entry.topic.kind)
        if isinstance(reading, Depth | Cloud):
            root = root or find_body(tree, reading.frame, "odom").root
            if (truth := truth or source.truth(root)) is None:
                raise DataError(f"{source.name} has no true poses")
            if (pose := pose_at(truth, reading.stamp)) is None:
                continue
            tree.add(Edge("odom", root, Pose.from_matrix(pose), reading.stamp + delay, False))
        if not isinstance(reading, Transforms):
            reading = replace(reading, stamp=reading.stamp + delay)
        yield from feed(pipeline, names.get(entry.topic.name, ""), reading)
    yield from pipeline.steps(final=True)


class Tsdf:
    """Open3D's VoxelBlockGrid, with the same voxels and range. Conversions are not timed."""

    def __init__(self, mapper: DenseMap) -> None:
        import open3d

        # Its idle threads would spin, and be counted.
        open3d.utility.set_max_threads(1)
        self._open3d, self._mapper, kinds = open3d, mapper, open3d.core
        layers = ("tsdf", "weight", "color"), (kinds.float32, kinds.uint16, kinds.uint16), (1, 1, 3)
        size = mapper.parameters.resolution
        self._grid = open3d.t.geometry.VoxelBlockGrid(*layers, size, _BLOCK, _BLOCKS)

    def result(self) -> tuple[int, float]:
        """The points of its surface, and the megabytes of the blocks in use."""
        points = self._grid.extract_point_cloud(weight_threshold=0.5).point.positions
        return len(points), self._grid.hashmap().size() * _BLOCK**3 * _VOXEL_BYTES / 1e6

    def integrate(self, step: Step[Integration]) -> float:
        picture, tensor = self._open3d.t.geometry.Image, self._open3d.core.Tensor
        reading, image, seconds = step.inputs.trigger, step.inputs.get(topics.IMAGE), 0.0
        pose = self._mapper.tree.lookup("odom", reading.frame, reading.stamp)
        reach = reach_of(self._mapper.parameters, DEPTH_NOISE * isinstance(reading, Depth))
        limits = 1000.0, reach, _TRUNCATION
        for metres, matrix, turn in _depth_images(step, reach):
            shape = *metres.shape, 3
            fits = image and image.pixels.shape == shape
            colour = picture(
                np.array(image.pixels) if image and fits else np.zeros(shape, np.uint8)
            )
            depth = picture((1000 * metres).clip(0, 65535).astype(np.uint16))
            k, extrinsic = tensor(np.array(matrix, float)), tensor((pose @ turn).inverse().matrix)
            start = time.process_time()
            blocks = self._grid.compute_unique_block_coordinates(depth, k, extrinsic, *limits)
            self._grid.integrate(blocks, depth, colour, k, k, extrinsic, *limits)
            seconds += time.process_time() - start
        return seconds


def _depth_images(step: Step[Integration], reach: float) -> Iterator[tuple[Array, Array, Pose]]:
    """Each with its camera matrix, and its pose in the reading's frame."""
    if isinstance(reading := step.inputs.trigger, Depth):
        yield np.nan_to_num(reading.metres), step.inputs[topics.CAMERA_INFO].k, Pose()
        return
    points = read_sweep(cast(Cloud, reading)).points
    points = points[np.hypot(*points[:, :2].T) < reach]
    for quarter in range(4):
        turn = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, quarter * math.pi / 2))
        local = turn.inverse().apply(points)
        inside = _FACE.contains(pixels := _FACE.project(local))
        columns, rows = np.rint(pixels[inside]).astype(int).T
        metres = np.zeros((_FACE.height, _FACE.width), np.float32)
        metres[rows, columns] = local[inside, 2]
        yield metres, _FACE.k, turn
