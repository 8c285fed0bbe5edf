"""The parameters of `dense_map`."""

from dataclasses import dataclass

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.lens import images_parameter
from tracking_nodes.core.parameters import Parameters, parameter

AUTO, LIDAR, RGBD, STEREO = "auto", "lidar", "rgbd", "stereo"


@dataclass(frozen=True)
class DenseParameters(Parameters):
    sensor: str = parameter(
        AUTO,
        "`auto` is `lidar` if `points` has a publisher, else `rgbd` if `depth` has one, "
        "else `stereo`.",
        choices=(AUTO, LIDAR, RGBD, STEREO),
    )
    resolution: float = parameter(
        0.05, "The side of a voxel, and of a cell of the grid.", unit="m", limits=(0.01, 1)
    )
    min_height: float = parameter(
        0.1, "Things lower than this over the ground are no obstacles.", unit="m", limits=(0.01, 5)
    )
    max_height: float = parameter(
        1.8, "The robot passes under things that are higher than this.", unit="m", limits=(0.05, 50)
    )
    min_range: float = parameter(
        0.3, "Nearer returns are the robot itself.", unit="m", limits=(0, 10)
    )
    max_range: float = parameter(
        0.0,
        "0 is as far as the sensor's noise stays under a voxel, up to 400 voxels or 40 m.",
        unit="m",
        limits=(0, 200),
    )
    period: float = parameter(
        0.15,
        "The least time between mapped readings. It doubles while the sensor hardly moves.",
        unit="s",
        limits=(0, 10),
    )
    images: str = images_parameter()
    map_file: str = parameter(
        "",
        "The dense map that is loaded at start-up, if it exists, and by `~/load_map`, and that "
        "`~/save_map` writes.",
        live=True,
    )
    localise: bool = parameter(False, "If `map_file` is set, publish it and change nothing.")
    map_frame: str = parameter("map", "The frame of the grid and the cloud.")
    base_frame: str = parameter(
        "", "The frame whose poses `slam/path` holds, as in the odometry node. Empty is the root."
    )
    odom_frame: str = parameter("odom", "The frame of the odometry on TF.")

    def __post_init__(self) -> None:
        if self.min_height >= self.max_height:
            raise ParameterError("min_height must be less than max_height")
        if 0 < self.max_range <= self.min_range:
            raise ParameterError("min_range must be less than max_range")
