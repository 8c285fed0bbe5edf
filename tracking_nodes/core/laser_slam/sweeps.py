"""Deskews a scan, moves it into the robot's frame and gives its points normals."""

import math

import numpy as np
from scipy.ndimage import binary_erosion

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.grids import FINE
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan, oriented_scan_of
from tracking_nodes.core.laser_slam.parameters import LaserParameters
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.lidar.deskew import deskew_planar
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.lidar.timing import TIMINGS, duration
from tracking_nodes.core.stream.readings import Scan

_MAX_TILT = math.radians(30)
"""A scanner that is tilted further sees floor and ceiling rather than walls, and is refused."""
_BESIDE_A_VOID = 2
"""So many rays to either side must also have met nothing: a lone one is a failed reading."""


class PlanarSweep:
    def __init__(
        self, scan: Scan, base_from_scanner: Pose, parameters: LaserParameters, timing: str
    ) -> None:
        rotation = base_from_scanner.rotation_matrix
        if abs(rotation[2, 2]) < math.cos(_MAX_TILT):
            tilt = math.degrees(math.acos(abs(rotation[2, 2])))
            raise DataError(
                f"{scan.frame} is tilted by {tilt:.0f} degrees, so it does not scan the floor's "
                "plane; check its mount"
            )
        self.stamp = scan.stamp
        self._origin = base_from_scanner.translation[:2]
        self._spacing = 0.7 * min(parameters.resolution, FINE)
        points, times, _, self.warning = read_sweep(scan, timing)
        ranges = np.hypot(points[:, 0], points[:, 1])
        near = (parameters.min_range <= ranges) & (ranges <= parameters.max_range)
        self._points = points[near, :2] @ rotation[:2, :2].T + self._origin
        self._voids = _voids(scan, parameters) @ rotation[:2, :2].T + self._origin
        self.seconds = 0.0 if times is None else duration(scan)
        """How long it took, or 0 if that is not known."""
        self.start = TIMINGS[timing].start(self.seconds)
        self.middle = self.start + self.seconds / 2
        """Both in seconds after the stamp."""
        self._times = np.zeros(0) if times is None else times[near]

    def deskewed(self, velocity: Planar) -> Array:
        """The points (n, 2) in the robot's frame at the stamp."""
        return deskew_planar(self._points, self._times, velocity) if self.seconds else self._points

    def oriented_scan(self, velocity: Planar) -> OrientedScan:
        voids, origin = self._voids, self._origin
        if self.seconds:
            halfway = velocity.times(self.middle)
            voids, origin = halfway.apply(voids), (halfway @ Planar(*origin))[:2]
        return oriented_scan_of(self.deskewed(velocity), origin, voids, self._spacing)


def _voids(scan: Scan, parameters: LaserParameters) -> Array:
    if not parameters.clear_range:
        return np.zeros((0, 2))
    empty = scan.distances() > parameters.max_range
    rays = np.flatnonzero(binary_erosion(empty, iterations=_BESIDE_A_VOID, border_value=1))
    angles = scan.angle_min + rays * scan.angle_increment
    reach = min(parameters.clear_range, parameters.max_range, scan.reach)
    return reach * np.column_stack([np.cos(angles), np.sin(angles)])
