"""What the ways of finding motion have in common."""

from abc import ABC, abstractmethod

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.motion.frames import SmallFrame
from tracking_nodes.core.vision.camera_motion import CameraMotion

CHANGED = 32
"""The evidence of a pixel that is just at its threshold. Twice the change gives twice this."""


class Method(ABC):
    """Made from the first frame and the parameters."""

    @abstractmethod
    def track_camera(self, before: SmallFrame, frame: SmallFrame, usable: Array) -> CameraMotion:
        """Only the corners of `before` where `usable` is set vote."""

    @abstractmethod
    def compare(self, frame: SmallFrame, now_from_before: Array | None, threshold: float) -> Array:
        """Each pixel's evidence of motion, at 8 bits. It is zero where the view is new."""

    @abstractmethod
    def learn(self, frame: SmallFrame, mask: Array, seconds: float) -> None:
        """Takes in the frame just compared, what moved in it, and the time since the last."""
