"""The inputs and outputs of `multi_tracker`."""

from tracking_nodes.core.multi_tracking.overlay import draw_tracks
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output, Step
from tracking_nodes.core.stream.readings import Boxes, Image

# Both are optional, since required triggers would stand in for each other.
# Of two triggers with one stamp the first declared goes first, so an image finds its boxes there.
DETECTIONS = Input(
    "detections",
    "detections",
    Boxes,
    Role.TRIGGER,
    required=False,
    lossless=True,
    help="Any detector's boxes, at any rate, stamped as the image that they were found in.",
)
IMAGE = Input(
    "image",
    "image",
    Image,
    Role.TRIGGER,
    required=False,
    help="The detector's camera, colour or grey. Without it, tracks come from the boxes alone.",
)
INPUTS = (DETECTIONS, IMAGE)


def _overlay(step: Step[Boxes | None]) -> Image | None:
    image = step.inputs.get(IMAGE)
    return draw_tracks(image, step.result) if image and step.result else None


TRACKS: Output[Boxes | None] = Output(
    "tracks",
    Boxes,
    lambda step: step.result,
    "One array for each image, or for each array of detections while there are no images.",
)
OVERLAY: Output[Boxes | None] = Output(
    "tracks/image", Image, _overlay, "The image with the boxes and their ids.", FOR_DISPLAY
)
OUTPUTS = (TRACKS, OVERLAY)
