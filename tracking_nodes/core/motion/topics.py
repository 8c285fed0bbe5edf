"""The inputs and outputs of `motion_detector`."""

from tracking_nodes.core.motion.result import Motion
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output
from tracking_nodes.core.stream.readings import Boxes, Image

IMAGE = Input(
    "image",
    "image",
    Image,
    Role.TRIGGER,
    help="Colour or grey images, of any bit depth. No calibration is needed.",
)
INPUTS = (IMAGE,)

DETECTIONS: Output[Motion] = Output(
    "motion/detections",
    Boxes,
    lambda step: step.result.boxes(),
    "One array for each image, best first.",
)
MASK: Output[Motion] = Output(
    "motion/mask",
    Image,
    lambda step: step.result.mask(),
    "`mono8` at the image's size: 255 where something moves, 0 elsewhere.",
    depth=10,
)
OVERLAY: Output[Motion] = Output(
    "motion/image",
    Image,
    lambda step: step.result.drawn_on(step.inputs[IMAGE]),
    "The image with the mask and the boxes.",
    FOR_DISPLAY,
)
OUTPUTS = (DETECTIONS, MASK, OVERLAY)
