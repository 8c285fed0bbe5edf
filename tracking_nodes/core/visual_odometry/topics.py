"""The inputs and outputs of `visual_odometry`."""

from tracking_nodes.core.stream.common_inputs import (
    camera_info,
    depth_image,
    right_image,
    right_info,
)
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output, Step, tf_output
from tracking_nodes.core.stream.readings import Depth, Image, Imu, Odometry, Payload
from tracking_nodes.core.visual_odometry.overlay import draw_landmarks
from tracking_nodes.core.visual_odometry.result import OdometryEstimate

IMAGE = Input(
    "image",
    "image",
    Image,
    Role.TRIGGER,
    help="Raw or rectified, at least 96 px each way, stamped with an optical frame.",
)
CAMERA_INFO = camera_info()
DEPTH = depth_image(Role.MATCHED)
RIGHT, RIGHT_INFO = right_image(Role.MATCHED), right_info()
LIDAR_DEPTH = Input(
    "lidar_depth",
    "fusion/depth",
    Depth,
    Role.EVENTS,
    required=False,
    help="Sparse depth from `fusion`, for one camera's scale or a stereo pair's disparity offset.",
)
IMU = Input(
    "imu",
    "imu/data_raw",
    Imu,
    Role.EVENTS,
    required=False,
    primes=True,
    help="An IMU, in rad/s and m/s² or g. It gives one camera its scale, and bridges blackouts.",
)
INPUTS = (IMAGE, CAMERA_INFO, DEPTH, RIGHT, RIGHT_INFO, LIDAR_DEPTH, IMU)


def _overlay(step: Step[OdometryEstimate]) -> Image | None:
    image = step.inputs.get(IMAGE)
    return draw_landmarks(step.result, image.frame) if image else None


# A keyframe goes out before its pose, which starts loop closure's step.
KEYFRAME: Output[OdometryEstimate] = Output(
    "vo/keyframe",
    Payload,
    lambda step: step.result.keyframes,
    "For `loop_closure` of the same release: each keyframe, and one query a second.",
    depth=EVENT_QUEUE,
)
ODOMETRY: Output[OdometryEstimate] = Output(
    "vo/odom",
    Odometry,
    lambda step: step.result.sent,
    "The robot's pose and twist, for each tracked image; with `imu_rate`, for each sample.",
    estimates_pose=True,
)
EDGE: Output[OdometryEstimate] = tf_output(
    lambda step: [step.result.edge],
    "From `odom` to the robot, unless another node sends it.",
    estimates_pose=True,
)
OVERLAY: Output[OdometryEstimate] = Output(
    "vo/image",
    Image,
    _overlay,
    "The image with the landmarks and the state.",
    FOR_DISPLAY,
)
OUTPUTS = (KEYFRAME, ODOMETRY, EDGE, OVERLAY)
