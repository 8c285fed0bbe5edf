"""The motion detector's parameters."""

from dataclasses import dataclass

from tracking_nodes.core.parameters import Parameters, parameter

METHODS = ("background", "two_frame", "three_frame", "flow")


@dataclass(frozen=True)
class MotionParameters(Parameters):
    method: str = parameter("background", "How motion is found.", choices=METHODS)
    compensate: bool = parameter(True, "Measures the camera's own motion and takes it out.")
    threshold: float = parameter(
        12.0,
        "The least change that counts, in grey levels of 255. Noise raises it.",
        limits=(1, 128),
        live=True,
    )
    min_area: float = parameter(
        0.0005, "The smallest mover, as a share of the image.", limits=(0, 1), live=True
    )
    absorb_after: float = parameter(
        15.0,
        "With `background`, a thing that has stopped is reported for this long at most.",
        unit="s",
        limits=(0.1, 3600),
    )
    max_side: int = parameter(
        400,
        "Larger images are shrunk by a whole factor to fit this.",
        unit="px",
        limits=(64, 2048),
    )
