"""The `sky` node."""

from tracking_nodes.core.sky.result import Seen
from tracking_nodes.core.sky.sky import Sky
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Image
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output


class SkyNode(CapabilityNode):
    CAPABILITY = Sky

    def __init__(self) -> None:
        super().__init__()
        self._detections = Output(self, "sky/detections", Boxes, depth=100)
        self._picture = Output(self, "sky/image", Image, depth=2)

    def publish(self, inputs: SyncedInputs, result: Seen) -> None:
        self._detections.publish(result.boxes())
        if self._picture.wanted:
            self._picture.publish(result.picture())
