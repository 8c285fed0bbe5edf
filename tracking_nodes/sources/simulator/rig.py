"""The simulated sensors: where they sit, and the stereo camera's lenses."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import CameraInfo
from tracking_nodes.sources.simulator import imu, lidar
from tracking_nodes.sources.simulator.robot import MOUNTS, OPTICAL

RIGHT_OPTICAL = "right_camera_optical_frame"

_TERMS = {"plumb_bob": 5, "equidistant": 4}
_LIDAR_MOUNT = Pose((0.0, 0.0, 0.8))
_IMU_MOUNT = Pose.from_rpy((-0.05, 0.03, 0.05), (0, 0, math.pi / 2))


@dataclass(frozen=True)
class Rig:
    mount: Pose = MOUNTS[2].parent_from_child
    """`base_link_from_camera_link`. `base_link` is 0.1 m above the floor."""
    size: tuple[int, int] = (640, 480)
    """Width and height. The focal length follows the width."""
    rate: int = 15
    model: str = "plumb_bob"
    """Or `equidistant`."""
    distortion: tuple[float, ...] = ()
    """Of both lenses, and so of the depth image. Terms left out are 0."""
    baseline: float = 0.12
    right_turn: Vector = (0.0, 0.0, 0.0)
    """Roll, pitch and yaw of the right camera. With any, only TF holds the baseline, not P."""
    lidar_mount: Pose = _LIDAR_MOUNT
    """`base_link_from_lidar`"""
    lidar_pattern: lidar.Pattern = lidar.USUAL
    laser_mount: Pose = MOUNTS[1].parent_from_child
    """`base_link_from_laser`"""
    imu_mount: Pose = _IMU_MOUNT
    """`base_link_from_imu`"""

    def __post_init__(self) -> None:
        if len(self.distortion) > _TERMS.get(self.model, -1):
            raise ParameterError("use plumb_bob with up to 5 terms, or equidistant with up to 4")

    @property
    def pinhole(self) -> Pinhole:
        width, height = self.size
        focal = 420 * width / 640
        return Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)

    @property
    def mounts(self) -> tuple[Edge, ...]:
        base, laser, link, optical = MOUNTS
        right = Pose.from_rpy((0, -self.baseline, 0), self.right_turn) @ optical.parent_from_child
        camera = Edge(link.parent, link.child, self.mount)
        top = Edge(link.parent, lidar.FRAME, self.lidar_mount)
        low = Edge(laser.parent, laser.child, self.laser_mount)
        inertial = Edge(link.parent, imu.FRAME, self.imu_mount)
        return base, low, camera, optical, Edge(link.child, RIGHT_OPTICAL, right), top, inertial

    def calibration(self, frame: str, stamp: int) -> CameraInfo:
        k = self.pinhole.k
        p = k @ np.eye(3, 4)
        if frame != OPTICAL and not any(self.right_turn):
            p[0, 3] = -k[0, 0] * self.baseline
        return CameraInfo(stamp, frame, *self.size, k, self.model, self._terms, np.eye(3), p)

    def rays(self) -> Array:
        """(height, width, 3): what each pixel sees at a depth of 1."""
        width, height = self.size
        rays = self.pinhole.rays(np.mgrid[:height, :width][::-1].reshape(2, -1).T)
        if self.model == "equidistant":
            seen = rays[None, :, :2].copy()
            rays[:, :2] = cv2.fisheye.undistortPoints(seen, np.eye(3), self._terms).reshape(-1, 2)
        elif any(self.distortion):
            rays[:, 0], rays[:, 1] = _undistorted(rays[:, 0], rays[:, 1], self._terms)
        return rays.reshape(height, width, 3)

    @property
    def _terms(self) -> Array:
        return np.pad(np.array(self.distortion), (0, _TERMS[self.model] - len(self.distortion)))


def _undistorted(seen_x: Array, seen_y: Array, terms: Array) -> tuple[Array, Array]:
    """OpenCV stops after five of these rounds, which leaves whole pixels of error in corners."""
    k1, k2, p1, p2, k3 = terms
    x, y = seen_x, seen_y
    for _ in range(100):
        square = x * x + y * y
        radial = 1 + square * (k1 + square * (k2 + square * k3))
        next_x = (seen_x - 2 * p1 * x * y - p2 * (square + 2 * x * x)) / radial
        next_y = (seen_y - 2 * p2 * x * y - p1 * (square + 2 * y * y)) / radial
        x, y, change = next_x, next_y, np.abs(next_x - x).max()
        if change < 1e-7:
            return x, y
    raise ParameterError("the distortion folds the image's corners over; use weaker terms")
