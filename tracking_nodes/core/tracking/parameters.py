"""The tracker's parameters, and the table of algorithms that they choose from."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.tracking.algorithm import Algorithm
from tracking_nodes.core.tracking.auto import Auto
from tracking_nodes.core.tracking.camshift import Camshift
from tracking_nodes.core.tracking.ddlpt import Ddlpt
from tracking_nodes.core.tracking.kcf import Kcf
from tracking_nodes.core.tracking.mil import Mil
from tracking_nodes.core.tracking.stc import Stc

ALGORITHMS: dict[str, Callable[[Array, Box], Algorithm]] = {
    "auto": Auto,
    "kcf": Kcf,
    "stc": Stc,
    "ddlpt": Ddlpt,
    "mil": Mil,
    "camshift": Camshift,
}
MOST_TARGETS = 32
"""Each target has a tracker of its own, so this bounds the memory and the time per image."""


class State(Enum):
    TRACKING = "tracking"
    UNCERTAIN = "uncertain"
    LOST = "lost"


@dataclass(frozen=True)
class TrackerParameters(Parameters):
    algorithm: str = parameter("auto", "The tracking method.", choices=tuple(ALGORITHMS))
    redetect: bool = parameter(True, "Search the whole image for a target that is lost.")
    compress: bool = parameter(True, "`ddlpt` compresses its features.")
    initial_box: tuple[float, ...] = parameter(
        (),
        "x, y, w, h of each target in the first image. Setting it while running restarts there.",
        unit="px",
        live=True,
    )
    detection_label: str = parameter(
        "", "Only detections of this class start the tracker. Empty takes any.", live=True
    )
    detection_score: float = parameter(
        0.5, "The lowest score of a detection that starts the tracker.", limits=(0, 1), live=True
    )
    detection_targets: int = parameter(
        1, "Detections start targets until there are so many.", limits=(1, MOST_TARGETS), live=True
    )
    uncertain_below: float = parameter(
        0.65, "Under this match the state is `uncertain`.", limits=(0, 1)
    )
    lost_below: float = parameter(
        0.45, "Under this match the state is `lost`, and nothing is learned.", limits=(0, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        numbers = self.initial_box
        if len(numbers) % 4 or any(min(box[2:]) < SMALLEST_SIDE for box in self.initial_boxes):
            raise ParameterError(
                f"initial_box must be [x, y, w, h] with sides of {SMALLEST_SIDE:g} px or more, and "
                f"four more for each other target, not [{', '.join(f'{n:g}' for n in numbers)}]"
            )
        if len(numbers) > 4 * MOST_TARGETS:
            raise ParameterError(f"initial_box must not hold more than {MOST_TARGETS} boxes")
        if self.lost_below > self.uncertain_below:
            raise ParameterError("lost_below must not exceed uncertain_below")

    @property
    def initial_boxes(self) -> list[Box]:
        return [Box(*self.initial_box[at : at + 4]) for at in range(0, len(self.initial_box), 4)]

    def state(self, match: float) -> State:
        if match < self.lost_below:
            return State.LOST
        return State.UNCERTAIN if match < self.uncertain_below else State.TRACKING

    def start_algorithm(self, pixels: Array, box: Box) -> Algorithm:
        if self.algorithm == "ddlpt":
            return Ddlpt(pixels, box, self.compress)
        return ALGORITHMS[self.algorithm](pixels, box)
