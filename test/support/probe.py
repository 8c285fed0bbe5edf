"""Capabilities with every kind of input, to test the shared ground. Run it to get a node."""

import sys
import time
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import Output
from tracking_nodes.core.stream.readings import (
    Boxes,
    CameraInfo,
    Depth,
    Detection,
    Image,
    Odometry,
    Payload,
    PoseEstimate,
)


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
    OUTPUTS = (Output("probe/out", Boxes, lambda step: step.result),)
    USES_TF = True

    def transforms_needed(self, inputs):
        trigger = inputs.trigger
        return [(self.parameters.fixed_frame, trigger.frame)] if self.parameters.fixed_frame else []

    def process(self, inputs):
        """Reports the camera's x and the stamp of the depth that it was given."""
        time.sleep(self.parameters.busy)
        x = sum(pose.translation[0] for pose in inputs.transforms.values())
        found = Detection(Box(x, 0, 0, 0), id=str(inputs.readings["depth"].stamp))
        return Boxes(inputs.trigger.stamp, inputs.trigger.frame, (found,))

    def reset(self):
        pass

    def diagnostics(self):
        return []


@dataclass(frozen=True)
class RigParameters(ProbeParameters):
    ignore: tuple[str, ...] = parameter((), "Inputs that it ignores.")
    bad_frames: tuple[int, ...] = parameter((), "Steps that fail, counted from 0.")
    blame: str = parameter("data", "What they fail on.")
    mute: bool = parameter(False, "Give no output.")


class Rig(Capability):
    """Has the inputs of a camera's odometry. A step's result is its inputs."""

    NAME = "rig"
    PARAMETERS = RigParameters
    INPUTS = (
        Input("image", "image", Image, Role.TRIGGER),
        Input("camera_info", "camera_info", CameraInfo, Role.LATEST, beside="image"),
        Input("depth", "depth", Depth, Role.MATCHED, required=False),
        Input("right", "right/image", Image, Role.MATCHED, required=False, right_of="image"),
        Input("right_info", "right/camera_info", CameraInfo, Role.LATEST, False, beside="right"),
    )
    USES_TF = True

    def __init__(self, parameters):
        super().__init__(parameters)
        self.background = Background(process=True)
        self.calls = []

    def ignores(self, name):
        return name in self.parameters.ignore

    def transforms_wanted(self, inputs):
        trigger = inputs.trigger
        return [(self.parameters.fixed_frame, trigger.frame)] if self.parameters.fixed_frame else []

    def process(self, inputs):
        self.calls.append("step")
        if len(self.calls) - 1 in self.parameters.bad_frames:
            error = DataError if self.parameters.blame == "data" else ParameterError
            raise error("this frame is bad")
        if self.parameters.busy and not self.background.busy:
            self.background.start(time.sleep, self.parameters.busy, real_time=inputs.real_time)
        return inputs

    def finish(self):
        self.calls.append("finish")

    def close(self):
        self.calls.append("close")

    def reset(self):
        pass

    def diagnostics(self):
        return []


class Follower(Rig):
    """Has the inputs of a node that builds on `Rig`."""

    NAME = "follower"
    INPUTS = (
        Input("odometry", "rig/odom", Odometry, Role.TRIGGER),
        Input("keyframe", "rig/keyframe", Payload, Role.EVENTS),
        Input("initial_pose", "initialpose", PoseEstimate, Role.EVENTS, required=False),
    )

    def transforms_wanted(self, inputs):
        return [(inputs.trigger.frame, inputs.trigger.child)]


def odometry(stamp):
    return Odometry(stamp, "odom", "base", Pose((1, 2, 3)), np.eye(6), np.arange(6.0), np.eye(6))


def calibration(focal=500.0):
    k = np.array([[focal, 0, 2], [0, focal, 2], [0, 0, 1]])
    return CameraInfo(0, "camera", 4, 4, k, "plumb_bob", np.zeros(5), np.eye(3), k @ np.eye(3, 4))


def own_edge(stamp):
    return Edge("odom", "base", Pose.from_rpy((1, 2, 3), (0.1, 0.2, 0.3)), stamp, static=False)


if __name__ == "__main__":
    import json

    from tracking_nodes.ros.capability_node import CapabilityNode
    from tracking_nodes.ros.outputs import OutputPublisher
    from tracking_nodes.ros.run import run

    def said(step):
        topics, inputs = step.capability.topics, step.inputs
        content = {"topics": topics, "got": sorted(inputs.readings), "real_time": inputs.real_time}
        return Payload(inputs.trigger.stamp, "", json.dumps(content).encode())

    class ProbeNode(CapabilityNode):
        CAPABILITY = Probe

    class RigNode(CapabilityNode):
        CAPABILITY = Rig

        def __init__(self):
            super().__init__()
            self._out = OutputPublisher(self, Output("rig/keyframe", Payload, said, latched=True))
            self.serve("newest", lambda: str(self.pipeline.capability.tree.newest("base")))

        def publish(self, step):
            self.broadcast(own_edge(step.inputs.trigger.stamp))
            self._out.publish(said(step))

    sys.exit(run({"rig": RigNode} if "rig" in sys.argv[1:2] else {"probe": ProbeNode}))
