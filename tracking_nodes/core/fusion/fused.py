"""What one step of `fusion` comes to."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.registration import CameraRegistration
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.stream.readings import Box3D, Boxes, Boxes3D, Cloud, Odometry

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

    def moved(self, pose: Pose) -> "TrackedObject":
        turn = pose.rotation_matrix[:2, :2]
        (x, y), (vx, vy) = turn @ (math.cos(self.yaw), math.sin(self.yaw)), turn @ self.velocity
        centre = (pose @ Pose(self.centre)).translation
        return self._replace(centre=centre, yaw=math.atan2(y, x), velocity=(float(vx), float(vy)))


@dataclass(frozen=True, eq=False)
class Fused:
    stamp: int
    frame: str
    """What the objects are tracked in: the fixed frame, or the robot's while odometry fails."""
    output: tuple[str, Pose] | None
    """The one frame of the topics, and `output_from_frame`. None while that is not known."""
    fixed_from_lidar: Pose
    objects: tuple[TrackedObject, ...]
    obstacles: Array
    """(n, 2): where something stands, from the LiDAR."""
    target: Odometry | None
    target_id: str
    registration: CameraRegistration | None = None
    """None without a usable image."""
    start: Boxes | None = None
    """For the tracker, after a click."""
    earlier: tuple["Fused", ...] = ()
    """The first steps of a run, held back until it was known which frame the topics have."""
    withheld: str = ""
    """The fault of the rig for which there are no objects."""

    def published(self) -> list["Fused"]:
        """The steps that go out now, each in the frame of the topics."""
        return [one._placed(*one.output) for one in (*self.earlier, self) if one.output]

    def _placed(self, frame: str, pose: Pose) -> "Fused":
        if frame == self.frame:
            return self
        turn = pose.rotation_matrix
        return replace(
            self,
            frame=frame,
            output=(frame, Pose()),
            fixed_from_lidar=pose @ self.fixed_from_lidar,
            objects=tuple(one.moved(pose) for one in self.objects),
            obstacles=self.obstacles @ turn[:2, :2].T,
            target=self.target and _moved(self.target, frame, pose),
        )

    def boxes_3d(self) -> Boxes3D:
        boxes_3d = (
            Box3D(
                Pose.from_rpy(one.centre, (0, 0, one.yaw)), one.size, one.score, one.label, one.id
            )
            for one in self.objects
        )
        return Boxes3D(self.stamp, self.frame, tuple(boxes_3d))

    def velocities(self) -> Cloud:
        """A point for each of `boxes_3d`, in their order. vision_msgs has no velocity field."""
        rows = [(*one.centre, *one.velocity, int(one.id)) for one in self.objects]
        return Cloud(self.stamp, self.frame, np.array(rows, _VELOCITY))


def _moved(target: Odometry, frame: str, pose: Pose) -> Odometry:
    """Its axes stay those of its frame."""
    turn = np.kron(np.eye(2), pose.rotation_matrix)
    return replace(
        target,
        frame=frame,
        pose=Pose((pose @ target.pose).translation),
        pose_covariance=turn @ target.pose_covariance @ turn.T,
        twist=turn @ target.twist,
        twist_covariance=turn @ target.twist_covariance @ turn.T,
    )
