"""What one step of `fusion` comes to."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.registration import Registration
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.stream.readings import Boxes, Cloud, Odometry, Solid, Solids

_VELOCITY = np.dtype([*((name, "f4") for name in ("x", "y", "z", "vx", "vy")), ("id", "u4")])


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
    on_robot: bool
    """Whether that is the robot's own, for want of odometry."""
    fixed_from_lidar: Pose
    objects: tuple[TrackedObject, ...]
    obstacles: Array
    """(n, 2): where something stands, from the LiDAR."""
    target: Odometry | None
    target_id: str
    registration: Registration | None = None
    """None without a usable image."""
    start: Boxes | None = None
    """For the tracker, after a click."""

    def solids(self) -> Solids:
        solids = (
            Solid(
                Pose.from_rpy(one.centre, (0, 0, one.yaw)), one.size, one.score, one.label, one.id
            )
            for one in self.objects
        )
        return Solids(self.stamp, self.frame, tuple(solids))

    def velocities(self) -> Cloud:
        """A point for each of `solids`, in their order. vision_msgs has no room for a velocity."""
        rows = [(*one.centre, *one.velocity, int(one.id)) for one in self.objects]
        return Cloud(self.stamp, self.frame, np.array(rows, _VELOCITY))


def objects_of(solids: Solids, velocities: Cloud) -> tuple[TrackedObject, ...]:
    """The objects that were published as these two."""
    found = []
    for one, velocity in zip(solids.solids, velocities.points[["vx", "vy"]].tolist(), strict=True):
        _, _, z, w = one.pose.rotation
        box = one.pose.translation, one.size, 2 * math.atan2(z, w)
        found.append(TrackedObject(one.id, one.label, *box, velocity, one.score))
    return tuple(found)
