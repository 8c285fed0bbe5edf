"""A stretch of a source in memory, as one node's inputs, so that faults can be put into it."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.geometry.body import is_world
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import Role
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import CameraInfo, Reading, Transforms
from tracking_nodes.replay.wiring import Wiring
from tracking_nodes.sources.source import Source

TF = "tf"
"""In place of an input's name."""
Row = tuple[str, Reading]


@dataclass(frozen=True)
class InputRecording:
    name: str
    real: bool
    node: str
    rows: list[Row]
    """The readings by input name, in the order in which they came. TF has one edge in each."""
    values: Mapping[str, Any]

    @classmethod
    def of(
        cls, source: Source, node: str, seconds: float = math.inf, **values: Any
    ) -> "InputRecording":
        """The inputs are chosen as `replay` chooses them. Any edge from `map` is left out."""
        pipeline = Pipeline(registry.capability(node), values)
        topics = Wiring(source, pipeline, {}).connect()
        inputs = {topic: one for one, topic in topics.items()}
        wanted = [name for name, topic in source.topics.items() if topic.kind is Transforms]
        wanted += [name for name in inputs if not pipeline.capability.ignores(inputs[name].name)]
        rows: list[Row] = []
        for entry in source.read(wanted):
            if entry.time - source.start > seconds * SECOND:
                break
            if one := inputs.get(entry.topic.name):
                rows.append((one.name, entry.decode(one.kind)))
            elif isinstance(reading := entry.decode(Transforms), Transforms):
                rows += (edge_row(it.checked()) for it in reading.edges if it.parent != "map")
        return cls(Path(source.name).name, not source.name.startswith("sim:"), node, rows, values)

    def readings(self, name: str) -> list[Any]:
        return [reading for input_name, reading in self.rows if input_name == name]

    @cached_property
    def trigger(self) -> str:
        inputs = registry.capability(self.node).INPUTS
        return next(it.name for it in inputs if it.role is Role.TRIGGER and self.readings(it.name))

    @cached_property
    def sensors(self) -> list[str]:
        """The inputs whose own motion the node checks."""
        names = dict.fromkeys((self.trigger, "image"))
        return [one for one in names if one != "detections" and self.readings(one)]

    @cached_property
    def span(self) -> tuple[int, int]:
        readings = self.readings(self.trigger)
        return readings[0].stamp, readings[-1].stamp

    @cached_property
    def odometry(self) -> list[Edge]:
        return [edge for one in self.readings(TF) if is_odometry(edge := one.edges[0])]

    def part(self, start: int, end: int) -> "InputRecording":
        """Between two stamps, with the static edges, the calibrations and 2 s more of odometry."""

        def kept(name: str, reading: Reading) -> bool:
            if isinstance(reading, Transforms):
                return reading.edges[0].static or start - 2 * SECOND <= reading.stamp <= end
            return isinstance(reading, CameraInfo) or start <= reading.stamp <= end

        return replace(self, rows=[row for row in self.rows if kept(*row)])

    def changed(self, name: str, change: Callable[[Any], Reading]) -> "InputRecording":
        rows = [(one, change(reading) if one == name else reading) for one, reading in self.rows]
        return replace(self, rows=rows)

    def with_edges(self, change: Callable[[Edge], Edge]) -> "InputRecording":
        return self.changed(TF, lambda reading: edge_row(change(reading.edges[0]))[1])

    def mounted(self, name: str) -> "InputRecording":
        """Gives a sensor that is stamped with the robot's own frame a frame and a mount."""
        frame = self.readings(name)[0].frame
        if all(edge.child != frame for edge in self.odometry):
            return self
        moved = self.changed(name, lambda reading: replace(reading, frame=name))
        return replace(moved, rows=[edge_row(Edge(frame, name, Pose())), *moved.rows])

    def with_odometry(self, truth: Trajectory, child: str) -> "InputRecording":
        """The true poses of `child` take the place of any odometry on TF."""
        edges = deque(
            Edge("odom", child, Pose.from_matrix(pose), int(stamp), static=False)
            for stamp, pose in zip(truth.stamps, truth.poses, strict=True)
        )
        rows: list[Row] = []
        for name, reading in self.rows:
            while edges and name != TF and edges[0].stamp <= reading.stamp + SECOND // 5:
                rows.append(edge_row(edges.popleft()))
            if not (isinstance(reading, Transforms) and is_odometry(reading.edges[0])):
                rows.append((name, reading))
        return replace(self, rows=rows)


def edge_row(edge: Edge) -> Row:
    return TF, Transforms(edge.stamp, "", (edge,))


def is_odometry(edge: Edge) -> bool:
    return not edge.static and is_world(edge.parent)
