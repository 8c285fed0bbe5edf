"""The parameters of `lidar_odometry`. They describe the rig, and none tunes the method."""

from dataclasses import dataclass

from tracking_nodes.core.lidar.sweep import UNITS
from tracking_nodes.core.lidar.timing import AUTO, OFF
from tracking_nodes.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class LidarOdometryParameters(Parameters):
    min_range: float = parameter(
        0.5, "Nearer returns are taken for the robot itself.", unit="m", limits=(0, 50)
    )
    point_time: str = parameter(
        AUTO,
        "The unit of the cloud's time field. `off` is for a cloud that is already deskewed.",
        choices=(AUTO, OFF, *UNITS),
    )
    gyro_scale: float = parameter(
        1.0, "Multiplies the IMU's rates to give rad/s, as in `attitude`.", limits=(1e-6, 1e6)
    )
    odom_frame: str = parameter("odom", "The frame that poses are in.")
    base_frame: str = parameter(
        "", "The frame whose pose is reported. Empty takes the root of the robot's own tree."
    )
    publish_tf: str = parameter(
        AUTO,
        "`auto` sends the edge from `odom_frame` to the robot's root, unless a node other than "
        "`visual_odometry` does.",
        choices=(AUTO, "never"),
    )
