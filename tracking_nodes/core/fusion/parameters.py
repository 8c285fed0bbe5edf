"""The parameters of `fusion`."""

from dataclasses import dataclass

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.lens import images_parameter
from tracking_nodes.core.lidar.sweep import UNITS
from tracking_nodes.core.lidar.timing import AUTO, TIMINGS
from tracking_nodes.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class FusionParameters(Parameters):
    fixed_frame: str = parameter(
        "",
        "The output frame. If empty: the odometry frame if that appears within 3 s, "
        "or else the robot's root frame.",
    )
    images: str = images_parameter()
    point_time: str = parameter(
        AUTO,
        "The unit of a cloud's time field, which `auto` finds by its size, or the timing of a "
        "scan's rays, which it finds in the first turns.",
        choices=(AUTO, *TIMINGS, *UNITS),
        live=True,
    )
    min_range: float = parameter(
        0.3, "Nearer points are the robot itself.", unit="m", limits=(0, 100), live=True
    )
    max_range: float = parameter(
        40.0, "Objects are looked for up to here.", unit="m", limits=(1, 300), live=True
    )
    min_height: float = parameter(
        0.2, "Points below this height count as ground.", unit="m", limits=(0.02, 2), live=True
    )
    max_height: float = parameter(
        2.5, "Points higher above the ground are left out.", unit="m", limits=(0.1, 100), live=True
    )
    max_length: float = parameter(
        14.0, "Longer clusters are background.", unit="m", limits=(0.1, 50), live=True
    )
    voxel_size: float = parameter(0.1, "The grid for clustering.", unit="m", limits=(0.02, 1))
    min_points: int = parameter(
        5,
        "The fewest points that start a track without a detection.",
        limits=(2, 10_000),
        live=True,
    )
    keep_for: float = parameter(
        1.5, "How long an unseen object keeps its id.", unit="s", limits=(0, 60), live=True
    )
    detection_score: float = parameter(
        0.3, "The lowest score of a detection that is used.", limits=(0, 1), live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("range", "height"):
            if getattr(self, f"min_{name}") >= getattr(self, f"max_{name}"):
                raise ParameterError(f"min_{name} must be below max_{name}")
