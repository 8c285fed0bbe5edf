"""The `visual_odometry` node. Only a live node can see who else reads its odometry."""

from typing import cast

from tracking_nodes.core.visual_odometry.camera_inputs import MONO
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.feedback import filter_fed_only_by

_FILTER_PERIOD = 0.5
"""Seconds between looks at the ROS graph."""


class VisualOdometryNode(CapabilityNode):
    def __init__(self) -> None:
        super().__init__()
        self.every(_FILTER_PERIOD, self._look_for_filter)

    def _look_for_filter(self) -> None:
        odometry = cast(VisualOdometry, self.pipeline.capability)
        if odometry.mode == MONO and (image := odometry.topics.get("image")):
            odometry.filter = filter_fed_only_by(self, "vo/odom", image)
