"""Tells the ground from walls, ceilings and slopes, in a sweep whose mount may be wrong."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.geometry.matrices import cross
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.planes import Plane, find_planes, principal_axes, standing_on
from tracking_nodes.core.lidar.range_image import RangeImage

LEVEL, OVERTURNED = math.radians(3), math.radians(30)
"""Tilts: the most that camber or a braking car gives, and the least that no slope explains."""

_BROAD = 0.6
"""`Plane.breadth`. Ground has over 1, and a wall in a LiDAR's band of beams under 0.3."""
_OPEN = 0.1
"""The share of a sweep behind a plane, from which that is a table or a fence."""
_SAME_HEIGHT, _LEAST_HEIGHT = 0.07, 0.2
"""The share by which the ground may miss TF's height and match it, if that has so many metres."""
_CLEARANCE = 1.5
"""Metres by which the root frame of a robot that stands on the ground may be above it."""
_DOMINANT, _STANDING = 0.35, 2.5
"""A plane's share of the sweep, and `standing_on`, that together show it to be the ground."""
_SUNK = 1.2
"""Times TF's height below the LiDAR, where a point is under the robot."""
_FEW_SUNK, _MANY_SUNK = 0.005, 0.1
"""Shares of such points that speak against TF: beside a broad plane, and beside a narrow one."""
_SURROUNDS = 0.5
"""The mean of the bearings of a plane's points, as a vector. Half a circle has 0.64."""
_LANE_POINTS, _LANE_RISE = 40, 0.1
"""The fewest points of a lane, and the share of the LiDAR's height that it may leave the plane."""


class Ground(NamedTuple):
    plane: Plane
    up: Array
    """Its normal along the robot's axes, by TF."""
    near: bool
    """Whether the robot could be standing on it, rather than flying over it."""
    underfoot: bool
    """Whether it does, so that this is no slope ahead."""
    reach: float
    """How far the robot has to go to be on what was seen of it."""

    @property
    def tilt(self) -> float:
        return angle_between(self.up, (0, 0, 1))


def angle_between(first: ArrayLike, second: ArrayLike) -> float:
    cosine = np.dot(first, second) / math.sqrt(np.dot(first, first) * np.dot(second, second))
    return math.acos(min(max(cosine, -1), 1))


def find_ground(image: RangeImage, mount: Pose, last: Ground | None = None) -> Ground | None:
    """`mount` is the LiDAR's in the robot's root frame. `last` is tried first, to save time."""
    scene = _Scene(image, mount)
    if last and (ground := scene.upright(find_planes(image, last.plane))) and ground.tilt < LEVEL:
        return ground
    planes = find_planes(image)
    return scene.overturned(planes) or scene.upright(planes)


class _Scene:
    def __init__(self, image: RangeImage, mount: Pose) -> None:
        self._image, self._axes, self._height = image, mount.rotation_matrix, mount.translation[2]

    def upright(self, planes: list[Plane]) -> Ground | None:
        """Ground that agrees with TF, if there is any. Else that which is most likely underfoot."""
        grounds = [self._ground(one) for one in self._floors(planes)]
        grounds.sort(key=lambda one: (one.tilt >= LEVEL, not one.underfoot))
        if not grounds or grounds[0].tilt < LEVEL:
            return next(iter(grounds), None)
        best = grounds[0]
        # With its wheels on two slopes, a robot sees them tilted opposite ways.
        astride = any(one.up[:2] @ best.up[:2] < 0 for one in grounds)
        return None if astride or best.plane.behind > _OPEN else best

    def overturned(self, planes: list[Plane]) -> Ground | None:
        """What TF makes a wall or a ceiling, but is the ground."""
        floors = self._floors(planes)
        if any(map(self._has_height, floors)):
            return None
        rival = max((one.share for one in floors), default=0.0)
        for plane in planes:
            if self._is_upright(plane) or plane.behind > _OPEN or plane.share < 2 * rival:
                continue
            broad, matches = plane.breadth > _BROAD, self._has_height(plane)
            if not (broad or (matches and not floors)):
                continue
            standing = standing_on(self._image, plane, planes)
            depths = -self._image.points @ self._axes[2] * self._image.size
            sunk = (depths > _SUNK * self._height).mean() > (_FEW_SUNK if broad else _MANY_SUNK)
            if (broad and plane.share > _DOMINANT and standing > _STANDING) or (
                matches and sunk and (standing > 0 or not floors)
            ):
                return self._ground(plane)._replace(near=True, underfoot=True)
        return None

    def _floors(self, planes: list[Plane]) -> list[Plane]:
        upright = filter(self._is_upright, planes)
        return [one for one in upright if one.breadth > _BROAD or self._has_height(one)]

    def _is_upright(self, plane: Plane) -> bool:
        return bool(plane.normal @ self._axes[2] > math.cos(OVERTURNED))

    def _has_height(self, plane: Plane) -> bool:
        height = self._height
        return height > _LEAST_HEIGHT and abs(plane.distance - height) < _SAME_HEIGHT * height

    def _ground(self, plane: Plane) -> Ground:
        offsets = plane.points + plane.distance * plane.normal
        reaches = np.maximum(lengths(offsets), 1e-9)
        surrounds = lengths((offsets / reaches[:, None]).mean(0)) < _SURROUNDS
        near = plane.distance < self._height + _CLEARANCE
        underfoot = near and (bool(surrounds) or self._has_height(plane))
        reach = float(np.sort(reaches)[len(reaches) // 2])
        return Ground(plane, self._axes @ self._lane_normal(plane), near, underfoot, reach)

    def _lane_normal(self, plane: Plane) -> Array:
        """Of the strip that the robot drives along. A road falls away to both sides of that."""
        points = self._image.points * (self._image.size / plane.distance)
        across = cross(plane.normal, self._axes[0])
        # If TF has the robot facing the ground, its pitch is wrong, and its y axis is right.
        across = across / lengths(across) if lengths(across) > 0.5 else self._axes[1]
        on = (abs(points @ across) < 1) & (
            self._image.normals @ plane.normal > math.cos(OVERTURNED)
        )
        lane = points[on & (abs(points @ plane.normal + 1) < _LANE_RISE)]
        if len(lane) < _LANE_POINTS:
            return plane.normal
        _, normal, breadth = principal_axes(lane)
        return normal if breadth > _BROAD / 2 else plane.normal
