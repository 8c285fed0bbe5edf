"""The `detector` node."""

from typing import cast

from tracking_nodes.core.detection.detector import Detected, Detector
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Image
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output
from tracking_nodes.storage.detector_model import model_path, read_model


class DetectorNode(CapabilityNode):
    CAPABILITY = Detector

    def __init__(self) -> None:
        super().__init__()
        detector = cast(Detector, self.pipeline.capability)
        detector.model = read_model(model_path(detector.parameters.model))
        self._detections = Output(self, "detections", Boxes, depth=100)
        self._picture = Output(self, "detector/image", Image, depth=2)

    def publish(self, inputs: SyncedInputs, result: Detected) -> None:
        self._detections.publish(result.boxes)
        if self._picture.wanted:
            self._picture.publish(result.drawn_on(inputs.trigger))
