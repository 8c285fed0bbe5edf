"""The inputs and outputs of `gesture`."""

from tracking_nodes.core.gesture.hand import Gestured
from tracking_nodes.core.stream.common_inputs import camera_info
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output, Step
from tracking_nodes.core.stream.readings import Boxes, Cloud, Depth, Image, Markers, Scan

# No scan is skipped. A gap in the scans would cut a stroke in two, and a scan costs little.
SCAN = Input(
    "scan",
    "scan",
    Scan,
    Role.TRIGGER,
    required=False,
    lossless=True,
    help="A planar scanner whose plane lies just before the wall.",
)
SCAN2 = Input(
    "scan2",
    "scan2",
    Scan,
    Role.TRIGGER,
    required=False,
    second=True,
    lossless=True,
    help="A second scanner in the same plane.",
)
IMAGE = Input(
    "image",
    "image",
    Image,
    Role.TRIGGER,
    required=False,
    help="A camera that sees the wall, or that faces the user.",
)
CAMERA_INFO = camera_info(False, "Needed only beside a scanner, depth or points.")
DEPTH = Input(
    "depth",
    "depth",
    Depth,
    Role.LATEST,
    required=False,
    help="Registered to the image. It gives a camera's hands their positions.",
)
POINTS = Input(
    "points",
    "points",
    Cloud,
    Role.LATEST,
    required=False,
    help="A 3D LiDAR with TF to the camera. It gives positions where depth does not.",
)
INPUTS = (SCAN, SCAN2, IMAGE, CAMERA_INFO, DEPTH, POINTS)


def _overlay(step: Step[Gestured]) -> Image | None:
    image = step.inputs.get(IMAGE)
    return step.capability.trails.picture(image) if image else None


def _markers(step: Step[Gestured]) -> Markers | None:
    on_wall = step.result.published and not step.inputs.get(IMAGE)
    return step.capability.trails.markers() if on_wall else None


HANDS: Output[Gestured] = Output(
    "gesture/hands",
    Boxes,
    lambda step: step.result.hands,
    "One array for each scan, or without a scanner for each image.",
)
EVENTS: Output[Gestured] = Output(
    "gesture/events",
    Boxes,
    lambda step: step.result.gestures,
    "One array for each step in which a gesture ends. `id` is the hand.",
)
POSES: Output[Gestured] = Output(
    "gesture/poses",
    Boxes,
    lambda step: step.result.held,
    "One array for each step in which a hand has held a pose for 0.5 s.",
)
OVERLAY: Output[Gestured] = Output(
    "gesture/image",
    Image,
    _overlay,
    "The hands, the last second of their paths, and gestures.",
    FOR_DISPLAY,
)
MARKERS: Output[Gestured] = Output(
    "gesture/markers", Markers, _markers, "The same on the wall.", FOR_DISPLAY
)
OUTPUTS = (HANDS, EVENTS, POSES, OVERLAY, MARKERS)
