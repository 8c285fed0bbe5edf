"""The inputs and outputs of `tracker`."""

from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output
from tracking_nodes.core.stream.readings import Boxes, Image
from tracking_nodes.core.tracking.overlay import draw_targets
from tracking_nodes.core.tracking.result import Tracked

IMAGE = Input(
    "image", "image", Image, Role.TRIGGER, help="Colour or grey images, of any bit depth."
)
START = Input(
    "start",
    "tracker/start",
    Boxes,
    Role.EVENTS,
    required=False,
    help="Its boxes replace the targets. An empty array stops the tracker.",
)
DETECTIONS = Input(
    "detections",
    "detections",
    Boxes,
    Role.EVENTS,
    required=False,
    help="Any detector's boxes. They start targets while there are too few.",
)
INPUTS = (IMAGE, START, DETECTIONS)

TARGET: Output[Tracked] = Output(
    "tracker/target",
    Boxes,
    lambda step: step.result.boxes(),
    "One array for each image, with the targets that are not lost.",
)
OVERLAY: Output[Tracked] = Output(
    "tracker/image",
    Image,
    lambda step: draw_targets(step.inputs[IMAGE], step.result),
    "The image with the boxes.",
    FOR_DISPLAY,
)
OUTPUTS = (TARGET, OVERLAY)
