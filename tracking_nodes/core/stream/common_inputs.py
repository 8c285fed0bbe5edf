"""Inputs that several capabilities declare alike."""

from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, PoseEstimate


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


def depth_image(role: Role) -> Input[Depth]:
    help = "For RGB-D: registered to the image, at any resolution of the same shape."
    return Input("depth", "depth", Depth, role, required=False, help=help)


def right_image(role: Role) -> Input[Image]:
    """Of a stereo pair whose left one is the input called `image`."""
    help = "For stereo. By default it is found from the left image's name."
    return Input("right", "right/image", Image, role, required=False, right_of="image", help=help)


def right_info() -> Input[CameraInfo]:
    help = "The right image's calibration."
    return Input(
        "right_info", "right/camera_info", CameraInfo, Role.LATEST, False, "right", help=help
    )
