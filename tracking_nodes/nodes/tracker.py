"""The `tracker` node."""

from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Image
from tracking_nodes.core.tracking.overlay import draw_targets
from tracking_nodes.core.tracking.tracker import Tracked, Tracker
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output


class TrackerNode(CapabilityNode):
    CAPABILITY = Tracker

    def __init__(self) -> None:
        super().__init__()
        self._target = Output(self, "tracker/target", Boxes, depth=100)
        self._picture = Output(self, "tracker/image", Image, depth=2)

    def publish(self, inputs: SyncedInputs, result: Tracked) -> None:
        self._target.publish(result.boxes())
        if self._picture.wanted:
            self._picture.publish(draw_targets(inputs.trigger, result))
