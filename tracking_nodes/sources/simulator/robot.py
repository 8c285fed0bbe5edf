"""Where the simulated robot's sensors are, and where its wheels think it is."""

import math
from itertools import pairwise

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.sources.simulator.route import Motion

BASE = "base_footprint"
OPTICAL = "camera_optical_frame"
MOUNTS = (
    Edge(BASE, "base_link", Pose((0.0, 0.0, 0.1))),
    Edge("base_link", "laser", Pose((0.05, 0.0, 0.15))),
    Edge("base_link", "camera_link", Pose.from_rpy((0.15, 0, 0.6), (0, 0.05, 0.2))),
    Edge("camera_link", OPTICAL, Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))),
)


def odometry(path: Motion, times: list[float]) -> list[Pose]:
    """`odom_from_base` at each time, from wheels that slip and misjudge their size by 1%."""
    random = np.random.default_rng(1)
    places = (Planar.of(path(time)) for time in times)
    level = (Pose.from_rpy((x, y, 0), (0, 0, heading)) for x, y, heading in places)
    poses = [Pose()]
    for before, after in pairwise(level):
        step = before.inverse() @ after
        turn = Planar.of(step).yaw * random.normal(0.99, 0.05)
        travel = np.multiply(step.translation, random.normal(1.01, 0.03))
        poses.append(poses[-1] @ Pose.from_rpy(travel.tolist(), (0, 0, turn)))
    return poses
