"""A capability with every kind of input, to test the shared ground. Run it to get its node."""

import sys
import time
from dataclasses import dataclass

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Depth, Detection, Image


@dataclass(frozen=True)
class ProbeParameters(Parameters):
    fixed_frame: str = parameter("", "Look the camera up in this frame.")
    busy: float = parameter(0.0, "Seconds that a step takes.")


class Probe(Capability):
    NAME = "probe"
    PARAMETERS = ProbeParameters
    INPUTS = (
        Input("image", "image", Image, Role.TRIGGER),
        Input("depth", "depth", Depth, Role.MATCHED),
        Input("camera_info", "camera_info", CameraInfo, Role.LATEST),
    )
    USES_TF = True

    def transforms_needed(self, trigger, readings):
        return [(self.parameters.fixed_frame, trigger.frame)] if self.parameters.fixed_frame else []

    def process(self, bundle):
        """Reports the camera's x and the stamp of the depth that it was given."""
        time.sleep(self.parameters.busy)
        x = sum(pose.translation[0] for pose in bundle.transforms.values())
        found = Detection(Box(x, 0, 0, 0), id=str(bundle.readings["depth"].stamp))
        return Boxes(bundle.trigger.stamp, bundle.trigger.frame, (found,))

    def reset(self):
        pass

    def findings(self):
        return []


if __name__ == "__main__":
    from tracking_nodes.ros.capability_node import CapabilityNode
    from tracking_nodes.ros.outputs import Output
    from tracking_nodes.ros.run import run

    class ProbeNode(CapabilityNode):
        CAPABILITY = Probe

        def __init__(self):
            super().__init__()
            self._out = Output(self, "probe/out", Boxes, depth=100)

        def publish(self, bundle, result):
            self._out.publish(result)

    sys.exit(run("probe", ProbeNode))
