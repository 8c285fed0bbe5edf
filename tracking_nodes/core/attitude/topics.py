"""The inputs and outputs of `attitude`."""

from tracking_nodes.core.attitude.result import Oriented
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, Input, Role
from tracking_nodes.core.stream.outputs import Output
from tracking_nodes.core.stream.readings import Imu, Odometry, PoseEstimate

IMU = Input(
    "imu",
    "imu/data_raw",
    Imu,
    Role.TRIGGER,
    lossless=True,
    help="Rates in rad/s, and accelerations in m/s² or g. Any orientation is ignored.",
)
ODOMETRY = Input(
    "odometry",
    "vo/odom",
    Odometry,
    Role.EVENTS,
    required=False,
    help="Odometry that corrects the heading. It may be 3 s old.",
)
INPUTS = (IMU, ODOMETRY)

ORIENTED: Output[Oriented] = Output(
    "attitude/imu",
    Imu,
    lambda step: step.result.imu,
    "For each sample: the orientation, the rate less the bias, and the acceleration in m/s². "
    "Nothing is sent while the gyro disagrees with gravity or odometry.",
    depth=EVENT_QUEUE,
)
POSE: Output[Oriented] = Output(
    "attitude/pose",
    PoseEstimate,
    lambda step: step.result.pose(),
    "The orientation for RViz, in the frame `level`.",
    depth=10,
)
OUTPUTS = (ORIENTED, POSE)
