"""The `fusion` node."""

from typing import cast

from tracking_nodes.core.fusion.display import draw_overlay, markers_of
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import (
    Boxes,
    Boxes3D,
    Cloud,
    Depth,
    Image,
    Markers,
    Odometry,
)
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output


class FusionNode(CapabilityNode):
    CAPABILITY = Fusion

    def __init__(self) -> None:
        super().__init__()
        self._objects = Output(self, "fusion/objects", Boxes3D, depth=100)
        self._velocities = Output(self, "fusion/velocities", Cloud, depth=100)
        self._target = Output(self, "fusion/target", Odometry, depth=100)
        self._start = Output(self, "tracker/start", Boxes)
        self._depth = Output(self, "fusion/depth", Depth)
        self._points = Output(self, "fusion/points", Cloud, depth=2)
        self._picture = Output(self, "fusion/image", Image, depth=2)
        self._markers = Output(self, "fusion/markers", Markers, depth=2)

    def publish(self, inputs: SyncedInputs, result: Fused) -> None:
        if result.start:
            self._start.publish(result.start)
        self._publish_objects(result.published())
        if registration := result.registration:
            if self._depth.wanted:
                self._depth.publish(registration.depth())
            if self._points.wanted:
                self._points.publish(registration.cloud())
            if self._picture.wanted:
                self._picture.publish(draw_overlay(result, registration))

    def flush(self) -> None:
        super().flush()
        self._publish_objects(cast(Fusion, self.pipeline.capability).release())

    def _publish_objects(self, steps: list[Fused]) -> None:
        for fused in steps:
            if fused.target:
                self._target.publish(fused.target)
            if self._objects.wanted:
                self._objects.publish(fused.boxes_3d())
            if self._velocities.wanted:
                self._velocities.publish(fused.velocities())
            if self._markers.wanted:
                self._markers.publish(markers_of(fused))
