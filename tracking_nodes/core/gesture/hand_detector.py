"""What every hand detector provides."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture.aligned_pictures import AlignedPictures

SURE, DOUBTFUL = 0.5, 0.28
"""Scores that hands mostly exceed, and that clutter mostly stays below."""


class HandDetection(NamedTuple):
    """In pixels of the working picture."""

    centre: Array
    """The mean of its joints. It may lie outside the picture."""
    width: float
    """What a palm's width measures at its distance, however the hand is turned."""
    score: float
    change: float = 1.0
    """How much the picture has just changed there, as a share of its mean brightness."""
    lowered: float = 0.0
    """The chance that its arm hangs down."""
    carried: float = 0.0
    """The share of its motion that its owner's body makes too."""
    landmarks: Array | None = None
    """(21, 3) in MediaPipe's order. z is the depth behind the wrist, also in pixels."""


class HandDetector(Protocol):
    name: str
    """For diagnostics."""

    def detect(self, pictures: AlignedPictures) -> Sequence[HandDetection]: ...
