"""The parameters of `visual_odometry`."""

from dataclasses import dataclass

from tracking_nodes.core.geometry.lens import images_parameter
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.visual_odometry.camera_inputs import MONO, RGBD, STEREO


@dataclass(frozen=True)
class OdometryParameters(Parameters):
    mode: str = parameter(
        "auto",
        "`auto` is `rgbd` if `depth` has a publisher, else `stereo` if `right/image` has one.",
        choices=("auto", RGBD, STEREO, MONO),
    )
    images: str = images_parameter()
    gyro_scale: float = parameter(
        1.0, "Multiplies the IMU's rates to give rad/s, as in `attitude`.", limits=(1e-6, 1e6)
    )
    imu_rate: bool = parameter(
        False, "Sends `vo/odom` for each of the IMU's samples, without waiting for an image."
    )
    odom_frame: str = parameter("odom", "The frame that poses are in.")
    base_frame: str = parameter(
        "", "The frame whose pose is reported. Empty takes the root of the robot's own tree."
    )
    publish_tf: str = parameter(
        "auto",
        "`auto` sends the edge from `odom_frame` to the robot's root, if nothing else does and "
        "the scale is known. `unscaled` sends it whatever the scale.",
        choices=("auto", "unscaled", "never"),
    )
