"""The plane of the floor under the sensor, and which way is up.

A robot carries that plane along, and its odometry is level. A hand-held sensor leaves the plane
where it is, and its odometry starts at any tilt, so the floor also says which way is up.
"""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.planes import Plane, find_planes
from tracking_nodes.core.lidar.range_image import range_image
from tracking_nodes.core.lidar.sweep import Sweep

_SEARCH_EVERY, _CHECK_EVERY = 4, 24
"""Views between searches: while the floor may be wrong, and after that. One costs a whole view."""
_CERTAIN = 10
"""Views that must fit a robot's floor before the search ends."""
_ROBOT_TILT, _HAND_TILT, _HAND_ROLL = (math.cos(math.radians(one)) for one in (10, 75, 60))
"""Cosines: of the floor's normal with a robot's z; with a hand-held sensor's up; and the most with
its sideways axis."""
_ROOT_HEIGHTS = -0.1, 1.5
"""Metres by which a robot's root frame may be above the floor."""
_HAND_HEIGHT, _HIGHEST = 1.2, 2.5
"""Metres above the floor: of a hand-held sensor until it sees any, and at most. A plane that is
less than the first below it may be a table."""
_STEP = 0.25
"""Metres by which two planes differ if they are not the same."""
_TABLE, _BELOW_TABLE = 0.73, 0.03
"""A table's usual height in metres, and the share of a view below a plane that shows it is one."""
_OPEN = 0.1
"""The share of a view that may lie below a robot's floor."""
_SAMPLES, _FEWEST = 400, 20
"""Points that are looked at to refine the plane, and the fewest that must be on it."""
_BAND, _ON, _THIN = 0.12, 0.04, 0.7
"""Metres from the plane, and the share of the band's points that must be on it. The foot of a
wall fills the band evenly."""
_NEAR = 8.0
"""Metres. Further ground need not be in the robot's plane."""
_STIFFNESS = np.diag([5.0, 5.0, 0.5])
"""The prior on the two slopes, in points times m², and on the height, in points."""
_BLEND = 0.2
"""The share of a view's refinement that later views start from."""
_OPTICAL_AXES, _LINK_AXES = np.array([[(0, -1, 0), (1, 0, 0)], [(0, 0, 1), (0, 1, 0)]], float)
"""Up and sideways in a sensor's frame."""


class FloorEstimator:
    def __init__(self, hand_held: bool) -> None:
        self.hand_held = hand_held
        self.seen = False
        self.odom_from_level = np.eye(4)
        """A rotation, to a frame whose z is up."""
        self.plane = np.array([0.0, 0.0, 1.0, 0.0])
        """Its upward normal and offset: in `odom` if hand-held, else in the robot's root frame."""
        self._views = self._fits = 0
        self._levelled = not hand_held
        """Whether the plane's normal is known."""

    def search(self, points: Array, carrier_from_sensor: Array, optical: bool) -> bool:
        """Looks for it among points (n, 3) of the sensor's frame. True if it is another now."""
        first, self._views = not self._views, self._views + 1
        up, side = _OPTICAL_AXES if optical else _LINK_AXES
        if first and self.hand_held:
            self._adopt(np.append(up, _HAND_HEIGHT) @ matrices.inverse(carrier_from_sensor))
        known = self.plane @ carrier_from_sensor
        if not self._search_is_due(height=known[3]):
            return False
        sensor_from_carrier = matrices.inverse(carrier_from_sensor)
        image = range_image(Sweep(points, None, planar=False))
        floors = [
            one
            for one in (find_planes(image) if image else ())
            if (
                self._is_below_hand(one, known, up, side)
                if self.hand_held
                else _is_below_robot(one, sensor_from_carrier)
            )
        ]
        if not floors:
            return False
        lowest = max(floors, key=lambda one: one.distance)
        table = self.hand_held and _is_table(lowest, points)
        height = lowest.distance + table * _TABLE
        plane, change = (
            np.append(lowest.normal, height) @ sensor_from_carrier,
            abs(height - known[3]),
        )
        if self._levelled and change < (_STEP if self.seen or self.hand_held else 2 * _ON):
            if not table and (change > _ON or not self.seen):
                self.plane, self.seen = plane, True
            return False
        self.seen, self._levelled = not table, True
        self._adopt(plane)
        return True

    def refine(self, points: Array, carrier_from_points: Array) -> Array:
        """Under points (n, 3) along level axes from the sensor: a, b, c of z = a x + b y + c."""
        plane = self.plane @ carrier_from_points
        prior = -plane[[0, 1, 3]] / max(plane[2], 0.1)
        band = _band(points, prior)
        if not self.seen or len(band) < _FEWEST:
            return prior
        on = band[abs(band[:, 3] - band[:, :3] @ _fit(band)) < _ON]
        if len(on) < max(_THIN * len(band), _FEWEST):
            return prior
        change = _fit(on)
        a, b, c = prior + _BLEND * change
        plane = np.array([-a, -b, 1, -c]) / math.sqrt(a * a + b * b + 1)
        self.plane = plane @ matrices.inverse(carrier_from_points)
        self._fits += 1
        return prior + change

    def _search_is_due(self, height: float) -> bool:
        if not self.hand_held and self._fits >= _CERTAIN:
            return False
        doubtful = not self.seen or not self.hand_held or height < _HAND_HEIGHT
        return (self._views - 1) % (_SEARCH_EVERY if doubtful else _CHECK_EVERY) == 0

    def _is_below_hand(self, plane: Plane, known: Array, up: Array, side: Array) -> bool:
        if plane.distance > _HIGHEST:
            return False
        if not self._levelled:
            return bool(plane.normal @ up > _HAND_TILT and abs(plane.normal @ side) < _HAND_ROLL)
        lower = plane.distance - known[3]
        fitting = abs(lower) < _STEP or (lower > 0 and (known[3] < _HAND_HEIGHT or not self.seen))
        return bool(fitting and plane.normal @ known[:3] > _ROBOT_TILT)

    def _adopt(self, plane: Array) -> None:
        self.plane, self._fits = plane, 0
        if self.hand_held:
            axis = np.cross((0, 0, 1), plane[:3])
            sine = float(np.linalg.norm(axis))
            turn = math.atan2(sine, plane[2]) * (axis / sine if sine > 1e-9 else np.eye(3)[0])
            self.odom_from_level = matrices.from_vector(np.append(np.zeros(3), turn))


def _is_below_robot(plane: Plane, sensor_from_root: Array) -> bool:
    *_, upward, height = np.append(plane.normal, plane.distance) @ sensor_from_root
    lowest, highest = _ROOT_HEIGHTS
    return bool(upward > _ROBOT_TILT and lowest < height < highest and plane.behind < _OPEN)


def _is_table(plane: Plane, points: Array) -> bool:
    below = points @ plane.normal + plane.distance < -_STEP
    return bool(plane.distance < _HAND_HEIGHT and below.mean() > _BELOW_TABLE)


@kernel
def _band(points: Array, plane: Array) -> Array:
    """Rows of x, y, 1 and the height above the plane, for a sample of the points near it."""
    rows, count = np.ones((_SAMPLES, 4)), 0
    for i in range(0, len(points), len(points) // _SAMPLES + 1):
        x, y = points[i, 0], points[i, 1]
        height = points[i, 2] - plane[0] * x - plane[1] * y - plane[2]
        if abs(height) < _BAND and max(abs(x), abs(y)) < _NEAR:
            rows[count, 0], rows[count, 1], rows[count, 3] = x, y, height
            count += 1
    return rows[:count]


def _fit(rows: Array) -> Array:
    """OpenCV solves so small a system in a fifth of NumPy's time."""
    moments = rows.T @ rows
    return cv2.solve(moments[:3, :3] + _STIFFNESS, moments[:3, 3:])[1][:, 0]
