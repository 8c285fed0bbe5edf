"""The robot's last pose in the map, which one process of the node leaves for the next."""

from contextlib import suppress

import numpy as np

from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.scan_odometry import Wheels
from tracking_nodes.core.stream.checkpoint import Checkpoint


def leave_last_pose(checkpoint: Checkpoint, map_from_base: Planar, wheels: Wheels | None) -> None:
    """It is rounded to centimetres, so that a parked robot seldom has anything new to store."""
    if checkpoint.stored:
        poses = [map_from_base, wheels.odom_from_base] if wheels else [map_from_base]
        checkpoint.place = np.round(poses, 2).tolist()


def last_poses(checkpoint: Checkpoint, wheels: Wheels | None) -> list[Planar]:
    """Where the wheels have taken the robot since, if they ran on, and where it was left."""
    with suppress(TypeError, ValueError):
        poses = np.array(checkpoint.place, float).reshape(-1, 3)
        left, *odometry = map(Planar._make, poses.tolist())
        if np.isfinite(poses).all():
            return [left @ then.to(wheels.odom_from_base) for then in odometry if wheels] + [left]
    return []
