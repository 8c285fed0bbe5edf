"""Turns a scan into an outline, whatever the scanner's mount and its motion during the sweep."""

import math

import numpy as np
from scipy.ndimage import binary_erosion

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.fusion.sweep import AUTO, OFF, REVERSED, read_sweep
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.grids import FINE
from tracking_nodes.core.laser_slam.outline import Outline, outline_of
from tracking_nodes.core.laser_slam.parameters import FORWARD, LaserParameters
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Scan

_STEEPEST = math.radians(30)
_LONGEST = 1.0
_BESIDE_A_VOID = 2
"""So many rays to either side must also have met nothing: a lone one is a failed reading."""
_DECISIVE = 1.0
"""A lead, in summed scores, that settles the order of the beams."""


def duration(scan: Scan) -> float:
    """Seconds from its first ray to its last, or 0 if it claims what no sweep takes."""
    seconds = abs(scan.time_increment) * (len(scan.ranges) - 1)
    return seconds if 0 < seconds <= _LONGEST else 0.0


class Sweep:
    def __init__(self, scan: Scan, base_from_scanner: Pose, parameters: LaserParameters) -> None:
        rotation = base_from_scanner.rotation_matrix
        if abs(rotation[2, 2]) < math.cos(_STEEPEST):
            tilt = math.degrees(math.acos(abs(rotation[2, 2])))
            raise DataError(
                f"{scan.frame} is tilted by {tilt:.0f} degrees, so it does not scan the floor's "
                "plane; check its mount"
            )
        self.stamp = scan.stamp
        self._origin = base_from_scanner.translation[:2]
        self._spacing = 0.7 * min(parameters.resolution, FINE)
        points, times, _, self.remark = read_sweep(scan)
        near = np.hypot(points[:, 0], points[:, 1]) <= parameters.max_range
        self._points = points[near, :2] @ rotation[:2, :2].T + self._origin
        self._voids = _voids(scan, parameters) @ rotation[:2, :2].T + self._origin
        self.seconds = 0.0 if times is None else duration(scan)
        """How long it took, or 0 if that is not known."""
        self._times = np.zeros(0) if times is None else np.abs(times[near])

    def outline(self, velocity: Planar, order: str) -> Outline:
        points, voids, origin = self._points, self._voids, self._origin
        if self.seconds and order != OFF:
            times = self.seconds - self._times if order == REVERSED else self._times
            turns = np.exp(0.5j * velocity.yaw * times)
            moved = (points @ (1, 1j) * turns + complex(velocity.x, velocity.y) * times) * turns
            points = np.column_stack([moved.real, moved.imag])
            halfway = velocity.times(self.seconds / 2)
            voids, origin = halfway.apply(voids), (halfway @ Planar(*origin))[:2]
        return outline_of(points, origin, voids, self._spacing)


class BeamOrder:
    """Drivers reverse their arrays without saying so. In a turn, only the true order fits."""

    def __init__(self, given: str) -> None:
        orders = (FORWARD, REVERSED, OFF) if given == AUTO else (given,)
        self._votes = dict.fromkeys(orders, 0.0)

    @property
    def best(self) -> str:
        return max(self._votes, key=self._votes.__getitem__)

    @property
    def candidates(self) -> list[str]:
        return list(self._votes)

    def vote(self, scores: dict[str, float]) -> None:
        votes = {order: self._votes[order] + score for order, score in scores.items()}
        least = max(votes.values()) - _DECISIVE
        self._votes = {order: total for order, total in votes.items() if total > least}


def _voids(scan: Scan, parameters: LaserParameters) -> Array:
    if not parameters.clear_range:
        return np.zeros((0, 2))
    ranges = scan.ranges
    empty = np.isposinf(ranges) | ((ranges > parameters.max_range) & (ranges <= scan.range_max))
    rays = np.flatnonzero(binary_erosion(empty, iterations=_BESIDE_A_VOID, border_value=1))
    angles = scan.angle_min + rays * scan.angle_increment
    reach = min(parameters.clear_range, parameters.max_range, scan.range_max)
    return reach * np.column_stack([np.cos(angles), np.sin(angles)])
