"""Where a recording's target really was. For training and scoring, never for nodes."""

import math
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.matrices import inverse
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stream.readings import CameraInfo
from tracking_nodes.core.target.shape import FlatShape

WORLD = "odom"


class TargetTruth(NamedTuple):
    """Both trajectories are in `WORLD`, with a pose for each image."""

    label: str
    shape: FlatShape
    info: CameraInfo
    cameras: Trajectory
    """Of the optical frame."""
    targets: Trajectory

    @property
    def seen(self) -> Array:
        """`camera_from_target` (n, 4, 4). Its `[:, 2, 3]` is the depth."""
        return inverse(self.cameras.poses) @ self.targets.poses

    def described(self) -> dict[str, object]:
        """What a user would measure with a ruler, as `target_locator`'s parameters."""
        width, height, circle, angle = self.shape
        kind = "circle" if circle else "parallelogram"
        return {"shape": kind, "size": [width, height], "angle": math.degrees(angle)}

    def boxes(self) -> list[Box]:
        """Clipped to the image, and so of no area where the target is out of view."""
        lens, size = Lens(self.info, rectified=False), (self.info.width, self.info.height)
        return [self.shape.box(pose, lens).clipped(*size) for pose in self.seen]
