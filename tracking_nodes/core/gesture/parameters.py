"""The parameters of `gesture`."""

from dataclasses import dataclass

from tracking_nodes.core.geometry.lens import images_parameter
from tracking_nodes.core.gesture.labels import GESTURES
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.parameters import Parameters, parameter

HEADINGS = {"down": -90.0, "right": 0.0, "up": 90.0, "left": 180.0}
"""Degrees anticlockwise from the user's right."""


@dataclass(frozen=True)
class GestureParameters(Parameters):
    sensors: str = parameter("both", "Which are used.", choices=("both", "camera", "scanner"))
    gestures: tuple[str, ...] = parameter(
        GESTURES, "Those that are published.", choices=GESTURES, live=True
    )
    mirrored: bool = parameter(False, "Whether the picture is flipped left to right.")
    camera_faces: str = parameter(
        "user",
        "For a camera alone: `screen` if it looks the way that the user does.",
        choices=("user", "screen"),
    )
    images: str = images_parameter()
    scan_heading: str = parameter(
        "auto",
        "Where the first scanner's x axis points for users. `auto` asks TF, or else is `down`.",
        choices=("auto", *HEADINGS),
    )
    scan_faces: str = parameter(
        "auto",
        "What that scanner's top, its z axis, faces. `auto` is the camera's side, or else `user`.",
        choices=("auto", "user", "screen"),
    )
    max_range: float = parameter(
        4.0, "Hands are looked for up to here from a scanner.", unit="m", limits=(0.1, 30)
    )
    absorb_after: float = parameter(
        30.0, "What stays in a scanner's plane so long is background.", unit="s", limits=(1, 3600)
    )
    shortest_swipe: float = parameter(
        Limits.shortest, "A shorter stroke is no gesture.", unit="m", limits=(0.1, 1.2)
    )

    @property
    def limits(self) -> Limits:
        return Limits(shortest=self.shortest_swipe)
