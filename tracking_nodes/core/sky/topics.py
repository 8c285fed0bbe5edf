"""The inputs and outputs of `sky`."""

from tracking_nodes.core.sky.result import Seen
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output
from tracking_nodes.core.stream.readings import Boxes, Image

IMAGE = Input(
    "image",
    "image",
    Image,
    Role.TRIGGER,
    help="8-bit, 16-bit or float, at least 32 px each way. Colours are averaged.",
)
INPUTS = (IMAGE,)

DETECTIONS: Output[Seen] = Output(
    "sky/detections",
    Boxes,
    lambda step: step.result.boxes(),
    "For each image: class `target` with its track's `id`, and class `streak` without one.",
)
OVERLAY: Output[Seen] = Output(
    "sky/image",
    Image,
    lambda step: step.result.picture(),
    "The smoothed image without its background, with the detections.",
    FOR_DISPLAY,
)
OUTPUTS = (DETECTIONS, OVERLAY)
