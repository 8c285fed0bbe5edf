"""The `gesture` node."""

from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.gesture.hand import Gestured
from tracking_nodes.core.gesture.overlay import Trails
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Image, Markers
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output


class GestureNode(CapabilityNode):
    CAPABILITY = Gesture
    URGENT = ("scan", "scan2")

    def __init__(self) -> None:
        super().__init__()
        self._hands = Output(self, "gesture/hands", Boxes, depth=100)
        self._events = Output(self, "gesture/events", Boxes, depth=100)
        self._picture = Output(self, "gesture/image", Image, depth=2)
        self._markers = Output(self, "gesture/markers", Markers, depth=2)
        self._trails = Trails()

    def publish(self, inputs: SyncedInputs, result: Gestured) -> None:
        if hands := result.hands:
            self._hands.publish(hands)
        if gestures := result.gestures:
            self._events.publish(gestures)
        self._trails.add(result)
        if isinstance(inputs.trigger, Image):
            if self._picture.wanted:
                self._picture.publish(self._trails.picture(inputs.trigger))
        elif hands and self._markers.wanted:
            self._markers.publish(self._trails.markers())
