"""The parameters of `target_locator`."""

import math
from dataclasses import dataclass

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.lens import images_parameter
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.target.shape import FlatShape

ON_GROUND = ("standing", "lying")


@dataclass(frozen=True)
class ShapeParameters(Parameters):
    label: str = parameter("", "Only boxes of this class are used. Empty takes any.")
    shape: str = parameter(
        "parallelogram",
        "`parallelogram` and `circle` need `size`. The others are for objects on the ground.",
        choices=("parallelogram", "circle", *ON_GROUND),
    )
    size: tuple[float, ...] = parameter(
        (),
        "Width and height, or one number for a square's side or a circle's diameter.",
        unit="m",
        limits=(0.001, 1000),
    )
    angle: float = parameter(
        90.0, "Of a parallelogram's bottom left corner.", unit="deg", limits=(30, 150)
    )

    def flat(self) -> FlatShape:
        if self.shape in ON_GROUND or len(self.size) not in (1, 2):
            raise ParameterError(
                "size must be the target's [width, height] or [diameter] in metres, with shape "
                "parallelogram or circle; target_locator also takes shape standing or lying, for "
                "a thing of unknown size on the ground"
            )
        width, height = self.size[0], self.size[-1]
        if self.shape != "circle":
            return FlatShape(width, height, angle=math.radians(self.angle))
        if width != height:
            raise ParameterError(f"a circle's size is its diameter, not {list(self.size)}")
        return FlatShape(width, height, round=True)


@dataclass(frozen=True)
class LocatorParameters(ShapeParameters):
    picture: str = parameter(
        "", "A picture of the target, cropped to its outline, for a more accurate pose."
    )
    images: str = images_parameter()
    gamma: float = parameter(
        2.2, "Of the camera: 1 if its values are proportional to light.", limits=(1, 3)
    )
    agility: float = parameter(
        1.0,
        "By how much the target's velocity may change in one second.",
        unit="m/s",
        limits=(0.001, 100),
        live=True,
    )
    fixed_frame: str = parameter(
        "",
        "The output frame. If empty: the odometry frame if that appears within 3 s, "
        "or else the robot's root frame.",
    )
    odometry_drift: float = parameter(
        0.04,
        "One sigma of the error of TF's odometry, as a share of its motion, unless `vo/odom` "
        "states it. 0 leaves all drift out of the covariance.",
        limits=(0, 1),
        live=True,
    )
    target_frame: str = parameter("target", "The target's name in TF.")
    publish_tf: bool = parameter(True, "Whether it publishes the target's pose on TF.", live=True)
    ground_height: float = parameter(
        0.0, "The ground's z in the poses' frame.", unit="m", limits=(-1e4, 1e4), live=True
    )
    ground_error: float = parameter(
        0.02,
        "Uncertainty of the camera's height above the ground.",
        unit="m",
        limits=(0.001, 100),
        live=True,
    )
    aim_error: float = parameter(
        0.3,
        "Uncertainty of the camera's direction, for the ground intersection.",
        unit="deg",
        limits=(0, 30),
        live=True,
    )
