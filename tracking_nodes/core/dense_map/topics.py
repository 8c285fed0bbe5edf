"""The inputs and outputs of `dense_map`."""

from dataclasses import replace

from tracking_nodes.core.stream.common_inputs import (
    camera_info,
    depth_image,
    right_image,
    right_info,
)
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.map_capability import map_output
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Grid, Image, Path

POINTS = Input(
    "points", "points", Cloud, Role.TRIGGER, False, help="Sweeps of a 3D LiDAR, in its own frame."
)
DEPTH = depth_image(Role.TRIGGER)
IMAGE = Input(
    "image",
    "image",
    Image,
    Role.MATCHED,
    required=False,
    help="Colours the cloud, and is the left image of a stereo pair.",
)
CAMERA_INFO = camera_info(required=False)
RIGHT, RIGHT_INFO = right_image(Role.TRIGGER), right_info()
DEPTH_INFO = Input(
    "depth_info",
    "depth/camera_info",
    CameraInfo,
    Role.LATEST,
    required=False,
    beside="depth",
    help="For depth without an image, or not registered to it. By default it is found beside it.",
)
PATH = Input(
    "path",
    "slam/path",
    Path,
    Role.EVENTS,
    required=False,
    help="The corrected keyframe poses from `loop_closure`, which the submaps follow.",
)
INPUTS = (POINTS, DEPTH, IMAGE, CAMERA_INFO, RIGHT, RIGHT_INFO, DEPTH_INFO, PATH)

GRID = replace(
    map_output("map", Grid, "At most once a second: 0 free, 100 occupied, -1 unknown."),
    spare_topic="dense/map",
)
CLOUD = map_output("dense/points", Cloud, "One coloured point a voxel, thinned to 500,000.")
OUTPUTS = (GRID, CLOUD)
