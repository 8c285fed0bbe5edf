"""Makes fusion's results from what its node published."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tracking_nodes.core.fusion.fused import Fused, objects_of
from tracking_nodes.core.fusion.obstacles import find_obstacles
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Boxes3D, Cloud, Image, Odometry, Reading
from tracking_nodes.messages.boxes_3d import read_boxes_3d
from tracking_nodes.messages.clouds import read_cloud
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.images import read_image
from tracking_nodes.messages.poses import read_odometry
from tracking_nodes.replay.results.base import each_of
from tracking_nodes.replay.results.fusion import FusionResults
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.source import Source

RECORDED_POINTS = "/points"
_PICTURE_STRIDE = 10


class FusionListener:
    def __init__(self, graph: LocalGraph) -> None:
        self._objects = graph.listen("fusion/objects", message_type(Boxes3D), 1000)
        self._velocities = graph.listen("fusion/velocities", message_type(Cloud), 1000)
        self._targets = graph.listen("fusion/target", message_type(Odometry), 1000)
        self._pictures = graph.listen("fusion/image", message_type(Image), 2, _PICTURE_STRIDE)

    def collect(
        self, recording: Source, poses: Sequence[Any], base_from_lidar: Pose, results: FusionResults
    ) -> Iterator[tuple[str, Reading]]:
        """`poses` are the messages on `vo/odom`. They place the sweeps in the views from above."""
        objects = {one.stamp: one for one in map(read_boxes_3d, self._objects)}
        velocities = {one.stamp: one for one in map(read_cloud, self._velocities)}
        targets = {one.stamp: one for one in map(read_odometry, self._targets)}
        path = list(map(read_odometry, poses))
        for entry in recording.read([RECORDED_POINTS]):
            if not path or entry.time not in objects or entry.time not in velocities:
                continue
            boxes_3d, sweep = objects[entry.time], entry.decode(Cloud)
            assert isinstance(sweep, Cloud)
            nearest = min(path, key=lambda pose: abs(pose.stamp - entry.time))
            moves = boxes_3d.frame != nearest.frame
            pose = base_from_lidar if moves else nearest.pose @ base_from_lidar
            points = read_sweep(sweep).points @ pose.rotation_matrix.T.astype(np.float32)
            obstacles = find_obstacles(points, False, FusionParameters()).segments.columns.xy
            found, target = objects_of(boxes_3d, velocities[entry.time]), targets.get(entry.time)
            place = target and target.pose.translation
            chosen = next((one.id for one in found if one.centre == place), "")
            output = boxes_3d.frame, Pose()
            fused = Fused(
                sweep.stamp, boxes_3d.frame, output, pose, found, obstacles, target, chosen
            )
            yield from each_of(results.add(Step(SyncedInputs(sweep), fused)))
        for picture in map(read_image, self._pictures):
            results.keep_overlay(picture)
