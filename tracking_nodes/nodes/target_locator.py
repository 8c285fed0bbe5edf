"""The `target_locator` node."""

from typing import cast

from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Image, Path, PoseEstimate
from tracking_nodes.core.target.display import Trail, draw_located
from tracking_nodes.core.target.locator import TargetEstimate, TargetLocator
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.outputs import Output
from tracking_nodes.storage.target_pictures import read_picture


class TargetLocatorNode(CapabilityNode):
    CAPABILITY = TargetLocator

    def __init__(self) -> None:
        super().__init__()
        self._locator = cast(TargetLocator, self.pipeline.capability)
        if name := self._locator.parameters.picture:
            self._locator.use_picture(read_picture(name))
        self._trail = Trail()
        self._pose = Output(self, "target/pose", PoseEstimate, depth=100)
        self._path = Output(self, "target/path", Path, depth=2)
        self._picture = Output(self, "target/image", Image, depth=2)

    def publish(self, inputs: SyncedInputs, result: TargetEstimate) -> None:
        if result.estimate:
            self._pose.publish(result.estimate)
            if result.edge:
                self.broadcast(result.edge)
            if self._trail.add(result.estimate) and self._path.wanted:
                self._path.publish(self._trail.path())
        if self._picture.wanted:
            image = inputs.readings["image"]
            self._picture.publish(draw_located(image, result, self._locator.shape))

    def reset(self) -> None:
        super().reset()
        self._trail = Trail()
