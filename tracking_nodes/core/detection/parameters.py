"""The detector's parameters."""

from dataclasses import dataclass

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import Parameters, parameter

COCO = "coco"
"""The name of the recommended pretrained model."""
_LEAST_RESOLUTION = 64
"""Pixels: two cells of a network's coarsest map."""


@dataclass(frozen=True)
class DetectorParameters(Parameters):
    model: str = parameter(
        "",
        f"`{COCO}` for people and everyday things, a Hugging Face name, an ONNX file or its "
        "folder, or a file from `tracking-nodes train`. Empty is the shipped one, for `sign` and "
        "`pad`.",
    )
    classes: tuple[str, ...] = parameter(
        (), "The labels to report, such as `[person, dog]`. Empty is all.", live=True
    )
    min_score: float = parameter(
        0.0,
        "The least score of a new box. 0 is the model's own: 0.7 for a trained target, which is "
        "then kept down to a third of it.",
        limits=(0, 0.999),
        live=True,
    )
    resolution: int = parameter(
        0,
        "Images are scaled to the area of a 4:3 one this wide, unless the model takes one size "
        "only. Twice as much sees twice as far, and takes four times as long. 0 is the model's "
        "own: 320 for trained targets, and mostly 640 otherwise.",
        unit="px",
        limits=(0, 2048),
        live=True,
    )
    device: str = parameter(
        "auto",
        "Where a pretrained model runs. `auto` is a GPU if ONNX Runtime has one that works.",
        choices=("auto", "cpu", "gpu"),
    )
    threads: int = parameter(1, "CPU threads for a pretrained model.", limits=(1, 64))
    depth_assist: bool = parameter(
        True, "The depth of `target/pose` chooses the heads that run.", live=True
    )
    max_pose_age: float = parameter(
        0.5, "An older `target/pose` is not used.", unit="s", limits=(0, 60), live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.resolution < _LEAST_RESOLUTION:
            raise ParameterError(
                f"resolution must be 0 or at least {_LEAST_RESOLUTION}, not {self.resolution}"
            )
