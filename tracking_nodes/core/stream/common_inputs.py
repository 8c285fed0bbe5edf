"""Inputs that several capabilities declare alike."""

from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.readings import CameraInfo, PoseEstimate


def initial_pose() -> Input[PoseEstimate]:
    return Input(
        "initial_pose",
        "initialpose",
        PoseEstimate,
        Role.EVENTS,
        required=False,
        help="Roughly where the robot is in a loaded map, such as RViz's 2D Pose Estimate.",
    )


def camera_info(
    required: bool = True,
    help: str = "The image's calibration. By default it is found beside the image.",
) -> Input[CameraInfo]:
    """For the input called `image`."""
    return Input(
        "camera_info", "camera_info", CameraInfo, Role.LATEST, required, "image", help=help
    )
