"""The detector's parameters."""

from dataclasses import dataclass

from tracking_nodes.core.detection.model import RESOLUTION
from tracking_nodes.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class DetectorParameters(Parameters):
    model: str = parameter(
        "", "A file from `tracking-nodes train`. Empty is the shipped one, for `sign` and `pad`."
    )
    min_score: float = parameter(
        0.7,
        "A target is first reported at this score, and then kept down to a third of it.",
        limits=(0.01, 0.999),
        live=True,
    )
    resolution: int = parameter(
        RESOLUTION,
        "Images are scaled to the area of a 4:3 one this wide. Twice as much sees twice as far, "
        "and takes four times as long.",
        unit="px",
        limits=(64, 2048),
        live=True,
    )
    depth_assist: bool = parameter(
        True, "The depth of `target/pose` chooses the heads that run.", live=True
    )
    max_pose_age: float = parameter(
        0.5, "An older `target/pose` is not used.", unit="s", limits=(0, 60), live=True
    )
