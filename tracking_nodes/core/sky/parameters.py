"""The parameters of `sky`."""

from dataclasses import dataclass

from tracking_nodes.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class SkyParameters(Parameters):
    mode: str = parameter(
        "auto",
        "`sidereal` also reports streaks, and `gaze` only targets that stay with the mount. `auto` "
        "reports every target, and streaks while the stars are round.",
        choices=("auto", "sidereal", "gaze"),
        live=True,
    )
    threshold: float = parameter(
        4.0,
        "The detection threshold per frame, in sigmas after smoothing.",
        limits=(3, 1000),
        live=True,
    )
    confirm_after: int = parameter(
        5, "The detections that make a target.", limits=(3, 100), live=True
    )
    max_speed: float = parameter(
        30.0,
        "The highest speed of a target in the image.",
        unit="px/frame",
        limits=(1, 1000),
        live=True,
    )
    background_scale: int = parameter(
        64, "Wider structures count as background.", unit="px", limits=(16, 4096)
    )
