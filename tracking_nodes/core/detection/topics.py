"""The inputs and outputs of `detector`."""

from tracking_nodes.core.detection.result import Detected
from tracking_nodes.core.stream.common_inputs import camera_info
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output
from tracking_nodes.core.stream.readings import Boxes, Image, PoseEstimate

IMAGE = Input(
    "image", "image", Image, Role.TRIGGER, help="Colour or grey images, of any size and bit depth."
)
CAMERA_INFO = camera_info(False, "For the focal length. Without it, all heads of the network run.")
TARGET_POSE = Input(
    "target_pose",
    "target/pose",
    PoseEstimate,
    Role.EVENTS,
    required=False,
    help="Gives the target's depth, which selects a head. It is never waited for.",
)
INPUTS = (IMAGE, CAMERA_INFO, TARGET_POSE)

DETECTIONS: Output[Detected] = Output(
    "detections",
    Boxes,
    lambda step: step.result.boxes,
    "One array for each image that is searched, best first.",
)
OVERLAY: Output[Detected] = Output(
    "detector/image",
    Image,
    lambda step: step.result.drawn_on(step.inputs[IMAGE]),
    "The image with the boxes.",
    FOR_DISPLAY,
)
OUTPUTS = (DETECTIONS, OVERLAY)
