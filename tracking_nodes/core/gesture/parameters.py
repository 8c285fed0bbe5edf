"""The parameters of `gesture`."""

from dataclasses import dataclass

from tracking_nodes.core.geometry.lens import images_parameter
from tracking_nodes.core.gesture.labels import GESTURES, POSES, WAVE
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.parameters import Parameters, parameter

HAND_MODEL_FOLDER = "~/.ros/tracking_nodes/hand_model"
HUB, BUILT_IN = "hub", "built_in"

HEADINGS = {"down": -90.0, "right": 0.0, "up": 90.0, "left": 180.0}
"""Degrees anticlockwise from the user's right."""


@dataclass(frozen=True)
class GestureParameters(Parameters):
    sensors: str = parameter(
        "both",
        "Which sensors are used. `camera` includes depth and points.",
        choices=("both", "camera", "scanner"),
    )
    gestures: tuple[str, ...] = parameter(
        (*GESTURES, *POSES),
        "The gestures and held poses that are published.",
        choices=(*GESTURES, WAVE, *POSES),
        live=True,
    )
    mirrored: bool = parameter(False, "Whether the picture is flipped left to right.")
    hand_model: str = parameter(
        "",
        f"MediaPipe's hand models: a folder, `{HUB}`, hub repositories, or `{BUILT_IN}` for none. "
        f"If empty, those in `{HAND_MODEL_FOLDER}` are used if they are there.",
    )
    bindings_file: str = parameter("", "A YAML table of what gestures do. If empty, nothing.")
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
        4.0, "The greatest distance of a hand from a scanner.", unit="m", limits=(0.1, 30)
    )
    absorb_after: float = parameter(
        30.0,
        "An object that stays so long in a scanner's plane becomes background.",
        unit="s",
        limits=(1, 3600),
    )
    shortest_swipe: float = parameter(
        Limits.shortest, "A shorter stroke is no gesture.", unit="m", limits=(0.1, 1.2)
    )

    @property
    def limits(self) -> Limits:
        return Limits(shortest=self.shortest_swipe)
