"""The `detector` node: it publishes a pretrained model's boxes once its worker has them."""

from typing import cast

from tracking_nodes.core.detection.detector import Detector
from tracking_nodes.core.detection.result import Detected
from tracking_nodes.core.errors import ExpectedError, contained
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.ros.capability_node import CapabilityNode

_POLL = 0.005
"""Seconds between looks at the worker: the most that this adds to a result's delay."""


class DetectorNode(CapabilityNode):
    def publish(self, step: Step[Detected]) -> None:
        if not step.result.deferred:
            super().publish(step)

    def work(self) -> float:
        sleep, detector = super().work(), cast(Detector, self.pipeline.capability)
        try:
            with contained():
                if step := detector.collect():
                    self.publish(step)
        except ExpectedError as error:
            self._report_step(error)
        return min(sleep, _POLL) if detector.busy else sleep
