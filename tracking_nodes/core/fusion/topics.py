"""The inputs and outputs of `fusion`."""

from collections.abc import Callable, Iterable

from tracking_nodes.core.fusion.display import draw_overlay, markers_of
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.registration import CameraRegistration
from tracking_nodes.core.stream.common_inputs import camera_info
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output, Step
from tracking_nodes.core.stream.readings import (
    Boxes,
    Boxes3D,
    Cloud,
    Depth,
    Image,
    Markers,
    Odometry,
    Point,
    Reading,
    Scan,
)

POINTS = Input(
    "points", "points", Cloud, Role.TRIGGER, help="Sweeps of a 3D LiDAR, in its own frame."
)
SCAN = Input(
    "scan",
    "scan",
    Scan,
    Role.TRIGGER,
    help="A planar scanner. It is used if `points` has never had a publisher.",
)
IMAGE = Input(
    "image",
    "image",
    Image,
    Role.MATCHED,
    required=False,
    help="Raw or rectified, with any of the three lens models.",
)
CAMERA_INFO = camera_info(required=False)
DETECTIONS = Input(
    "detections",
    "detections",
    Boxes,
    Role.MATCHED,
    required=False,
    help="Any detector's boxes in that image, with the image's stamp; or a tracker's, with ids.",
)
TRACKED = Input(
    "target",
    "tracker/target",
    Boxes,
    Role.MATCHED,
    required=False,
    help="The tracker's box, which selects the target.",
)
CLICK = Input(
    "click",
    "clicked_point",
    Point,
    Role.EVENTS,
    required=False,
    help="RViz's Publish Point, which selects the target too.",
)
INPUTS = (POINTS, SCAN, IMAGE, CAMERA_INFO, DETECTIONS, TRACKED, CLICK)


def _each(make: Callable[[Fused], Reading | None]) -> Callable[[Step[Fused]], Iterable[Reading]]:
    """For every sweep that goes out in a step. The first few go out together."""
    return lambda step: filter(None, map(make, step.result.published()))


def _with_camera(
    make: Callable[[Fused, CameraRegistration], Reading],
) -> Callable[[Step[Fused]], Reading | None]:
    """For a sweep that has been registered to an image."""
    return lambda step: make(step.result, found) if (found := step.result.registration) else None


START: Output[Fused] = Output(
    "tracker/start",
    Boxes,
    lambda step: step.result.start,
    "The clicked object's box, for the tracker.",
    depth=10,
)
TARGET: Output[Fused] = Output(
    "fusion/target",
    Odometry,
    _each(lambda fused: fused.target),
    "The target's centre and velocity, both along the axes of the objects' frame.",
)
OBJECTS: Output[Fused] = Output(
    "fusion/objects",
    Boxes3D,
    _each(Fused.boxes_3d),
    "`id` is the track, and `class_id` the detector's label, or else `person` or empty.",
)
VELOCITIES: Output[Fused] = Output(
    "fusion/velocities",
    Cloud,
    _each(Fused.velocities),
    "`x y z vx vy id` of the same objects, in the same order.",
)
MARKERS: Output[Fused] = Output(
    "fusion/markers",
    Markers,
    _each(markers_of),
    "Boxes: the target red, labelled ones green, moving ones yellow, others grey.",
    FOR_DISPLAY,
)
DEPTH: Output[Fused] = Output(
    "fusion/depth",
    Depth,
    _with_camera(lambda _, registration: registration.depth()),
    "`32FC1` metres at the image's pixels where a visible point lands, else NaN.",
    depth=10,
)
COLOURED: Output[Fused] = Output(
    "fusion/points",
    Cloud,
    _with_camera(lambda _, registration: registration.cloud()),
    "`x y z rgb` of the points that the camera sees, in the LiDAR's frame.",
    FOR_DISPLAY,
)
OVERLAY: Output[Fused] = Output(
    "fusion/image",
    Image,
    _with_camera(draw_overlay),
    "The image with the boxes, and points from red at 1 m to blue at 50 m.",
    FOR_DISPLAY,
)
OUTPUTS = (START, TARGET, OBJECTS, VELOCITIES, MARKERS, DEPTH, COLOURED, OVERLAY)
