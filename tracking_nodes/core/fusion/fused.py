"""What one step of `fusion` comes to."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.registration import Registration
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.stream.readings import Boxes, Odometry, Solid, Solids


class TrackedObject(NamedTuple):
    id: str
    label: str
    centre: Vector
    size: Vector
    yaw: float
    velocity: tuple[float, float]
    score: float

    def corners(self) -> Array:
        (x, y, z), (length, width, height) = self.centre, self.size
        rectangle = np.array([x, y, self.yaw, length, width])
        return footprint.corners(rectangle, z - height / 2, z + height / 2)


@dataclass(frozen=True, eq=False)
class Fused:
    stamp: int
    frame: str
    """The fixed frame, which the objects are in."""
    fixed_from_lidar: Pose
    objects: tuple[TrackedObject, ...]
    obstacles: Array
    """(n, 2): where something stands, from the LiDAR."""
    registration: Registration | None
    """None without a usable image."""
    target: Odometry | None
    target_id: str
    start: Boxes | None
    """For the tracker, after a click."""

    def solids(self) -> Solids:
        solids = (
            Solid(
                Pose.from_rpy(one.centre, (0, 0, one.yaw)), one.size, one.score, one.label, one.id
            )
            for one in self.objects
        )
        return Solids(self.stamp, self.frame, tuple(solids))
