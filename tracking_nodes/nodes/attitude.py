"""The `attitude` node."""

from tracking_nodes.core.attitude.attitude import Attitude, Oriented
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, SyncedInputs
from tracking_nodes.core.stream.readings import Imu, PoseEstimate
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output


class AttitudeNode(CapabilityNode):
    CAPABILITY = Attitude

    def __init__(self) -> None:
        super().__init__()
        self._imu = Output(self, "attitude/imu", Imu, depth=EVENT_QUEUE)
        self._pose = Output(self, "attitude/pose", PoseEstimate)

    def publish(self, inputs: SyncedInputs, result: Oriented) -> None:
        self._imu.publish(result.imu)
        if self._pose.wanted:
            self._pose.publish(result.pose())
