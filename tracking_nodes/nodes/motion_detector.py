"""The `motion_detector` node."""

from tracking_nodes.core.motion.detector import MotionDetector
from tracking_nodes.core.motion.result import Motion
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Image
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output


class MotionDetectorNode(CapabilityNode):
    CAPABILITY = MotionDetector

    def __init__(self) -> None:
        super().__init__()
        self._detections = Output(self, "motion/detections", Boxes, depth=100)
        self._mask = Output(self, "motion/mask", Image)
        self._picture = Output(self, "motion/image", Image, depth=2)

    def publish(self, inputs: SyncedInputs, result: Motion) -> None:
        self._detections.publish(result.boxes())
        if self._mask.wanted:
            self._mask.publish(result.mask())
        if self._picture.wanted:
            self._picture.publish(result.drawn_on(inputs.trigger))
