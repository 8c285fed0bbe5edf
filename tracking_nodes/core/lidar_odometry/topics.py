"""The inputs and outputs of `lidar_odometry`."""

import numpy as np

from tracking_nodes.core.lidar_odometry.result import LidarEstimate
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, Input, Role
from tracking_nodes.core.stream.outputs import Output, Step, tf_output
from tracking_nodes.core.stream.readings import Cloud, Imu, Odometry, Payload

POINTS = Input(
    "points",
    "points",
    Cloud,
    Role.TRIGGER,
    bridged=True,
    help="A spinning or solid-state 3D LiDAR, in its own frame, with or without point times.",
)
IMU = Input(
    "imu",
    "imu/data_raw",
    Imu,
    Role.EVENTS,
    required=False,
    spans=True,
    help="An IMU, which predicts the motion within and between sweeps.",
)
CAMERA = Input(
    "camera_odom",
    "vo/odom",
    Odometry,
    Role.EVENTS,
    required=False,
    help="From `visual_odometry`, for the motion that the sweeps do not show.",
)
INPUTS = (POINTS, IMU, CAMERA)

_XYZ = np.dtype([(axis, "f4") for axis in "xyz"])


def _deskewed(step: Step[LidarEstimate]) -> Cloud | None:
    if not step.result.odometry or not step.inputs.get(POINTS):
        return None
    points = np.ascontiguousarray(step.result.deskewed()).view(_XYZ)[:, 0]
    return Cloud(step.result.stamp, step.inputs.trigger.frame, points)


# A keyframe goes out before its pose, which starts loop closure's step.
KEYFRAME: Output[LidarEstimate] = Output(
    "lidar/keyframe",
    Payload,
    lambda step: step.capability.keyframe(step.result),
    "For `loop_closure` of the same release: each keyframe, and one query a second.",
    depth=EVENT_QUEUE,
)
ODOMETRY: Output[LidarEstimate] = Output(
    "lidar/odom",
    Odometry,
    lambda step: step.result.odometry,
    "The robot's pose and twist, for each sweep, and at that rate while the LiDAR is silent.",
    estimates_pose=True,
)
EDGE: Output[LidarEstimate] = tf_output(
    lambda step: step.result.edges,
    "From `odom` to the robot, unless another node sends it.",
    estimates_pose=True,
)
DESKEWED: Output[LidarEstimate] = Output(
    "lidar/points",
    Cloud,
    _deskewed,
    "The sweep's x, y and z, deskewed to its stamp, in the LiDAR's frame.",
    depth=5,
)
OUTPUTS = (KEYFRAME, ODOMETRY, EDGE, DESKEWED)
