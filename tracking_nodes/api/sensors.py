"""Descriptions of sensors, for data that comes as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stream.readings import CameraInfo, Scan

CAMERA, LIDAR, IMU, BASE = "camera", "lidar", "imu", "base_link"
"""The frames that plain arrays are in."""


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, and distortion coefficients in OpenCV's order."""

    fx: float
    fy: float
    cx: float
    cy: float
    size: tuple[int, int]
    """Width and height."""
    distortion: Sequence[float] = ()
    fisheye: bool = False

    def info(self, baseline: float = 0.0) -> CameraInfo:
        """With a `baseline` in metres, that of the right camera of a rectified pair."""
        k = np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])
        p = np.column_stack([k, (-self.fx * baseline, 0, 0)])
        terms = np.ravel(self.distortion).astype(float)
        model = "plumb_bob" if len(terms) <= 5 else "rational_polynomial"
        if not self.fisheye and len(terms) < 5:
            terms = np.pad(terms, (0, 5 - len(terms)))
        return CameraInfo(
            0, "", *self.size, k, "equidistant" if self.fisheye else model, terms, np.eye(3), p
        )


@dataclass(frozen=True)
class Scanner:
    """A planar scanner, with the fields of sensor_msgs/LaserScan."""

    angle_min: float
    angle_increment: float
    range_max: float = 0.0
    """0 is no limit."""
    range_min: float = 0.0
    time_increment: float = 0.0

    def scan(self, stamp: int, frame: str, ranges: Array) -> Scan:
        angles = self.angle_min, self.angle_increment, self.time_increment
        return Scan(stamp, frame, ranges, *angles, self.range_min, self.range_max)
