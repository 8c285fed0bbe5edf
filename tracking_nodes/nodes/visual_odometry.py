"""The `visual_odometry` node."""

from typing import cast

from tracking_nodes.core.stream.inputs import EVENT_QUEUE, SyncedInputs
from tracking_nodes.core.stream.readings import Image, Odometry, Payload
from tracking_nodes.core.visual_odometry.camera_inputs import MONO
from tracking_nodes.core.visual_odometry.odometry import OdometryEstimate, VisualOdometry
from tracking_nodes.core.visual_odometry.overlay import draw_landmarks
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.feedback import filter_fed_only_by
from tracking_nodes.ros.outputs import Output

_FILTER_PERIOD = 0.5


class VisualOdometryNode(CapabilityNode):
    CAPABILITY = VisualOdometry

    def __init__(self) -> None:
        super().__init__()
        self._keyframes = Output(self, "vo/keyframe", Payload, depth=EVENT_QUEUE)
        self._odometry = Output(self, "vo/odom", Odometry, depth=100)
        self._picture = Output(self, "vo/image", Image, depth=2)
        self.every(_FILTER_PERIOD, self._look_for_filter)

    def publish(self, inputs: SyncedInputs, result: OdometryEstimate) -> None:
        for keyframe in result.keyframes:
            self._keyframes.publish(keyframe)
        if result.odometry:
            self._odometry.publish(result.odometry)
        if result.edge:
            self.broadcast(result.edge)
        if self._picture.wanted:
            self._picture.publish(draw_landmarks(result, inputs.trigger.frame))

    def _look_for_filter(self) -> None:
        odometry = cast(VisualOdometry, self.pipeline.capability)
        if odometry.mode == MONO and (image := odometry.topics.get("image")):
            odometry.filter = filter_fed_only_by(self, "vo/odom", image)
