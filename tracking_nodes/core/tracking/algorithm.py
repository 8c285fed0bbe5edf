"""What a tracking algorithm provides. Prediction, states and re-detection are built round it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box


class BoxMeasurement(NamedTuple):
    box: Box
    score: float
    """The match: from 0 to 1, where 1 is as good as usual. It is no probability."""
    learn: Callable[[], None]
    """Adapts the algorithm to it. Called at most once an image, and never while lost."""


class Algorithm(ABC):
    """Follows one target. Images are 8-bit, and all of the first one's size and colours."""

    PREDICTS: ClassVar[bool] = False
    """Whether `near` is a Kalman filter's prediction, and not just the last box."""

    @abstractmethod
    def __init__(self, pixels: Array, box: Box) -> None: ...

    @abstractmethod
    def locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        """The best match round `near`. It changes nothing, so several places can be tried."""


def grown(box: Box, growth: float, pixels: Array) -> Box:
    """By as much of `growth` as keeps the box between the smallest size and the image's."""
    height, width = pixels.shape[:2]
    most = max(min(width / box.w, height / box.h), 1)
    growth = min(max(growth, SMALLEST_SIDE / min(box.w, box.h)), most)
    return Box.around(*box.centre, box.w * growth, box.h * growth)
