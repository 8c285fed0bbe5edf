"""Decides how to tilt the pose so that the z axis of `odom` points up.

Each correction bends the path, so one is made early, and later only what is certainly needed.
A robot on a floor with a wrongly mounted IMU feels the same as one on a ramp, until it turns. So
its root is taken as level, against a steep lean, until the camera has confirmed the mount.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.stamps import SECOND

_ACCELERATING = math.radians(6)
"""An accelerometer alone may be this far off the vertical: 1 m/s²."""
_STEEPEST = math.radians(60)
"""A robot that seems to lean further has its IMU mounted wrongly, or a root whose z is not up."""
_SLOPE = math.radians(6)
"""Up to this lean, a sloping road is likelier than a wrong mount."""
_HOUSING = 0.1
"""Metres. A root this near the camera is its housing, which no floor holds level."""
_UPRIGHT = np.array([0.0, -1.0, 0.0])
"""Up in a picture."""
_SETTLING, _SETTLED = SECOND, math.radians(2)
"""Within so long of the first pose, the first vertical with this sigma is taken at once."""
_TOLERANCE, _WORST = math.radians(1), math.radians(10)
"""Later, tilts between these are eased out. A larger one would take too much of a bend."""
_RATE = math.radians(0.5)
"""Per second."""


class Vertical(NamedTuple):
    up: Array
    """In the view."""
    sigma: float | None
    """Radians. None if it is only the accelerometer's reading."""
    credible: bool
    """Whether the mount has been confirmed, or the rig rocks as no robot on a floor does."""


class Levelling:
    def __init__(self) -> None:
        self.level = False
        """Whether the last vertical agreed with `odom`."""
        self._last = 0
        self._believed = self._put_off = False
        """Whether the IMU outweighs the root's own level, and whether a turn waits for that."""
        self.begin()

    def begin(self) -> None:
        """At the start, and after a turn that nothing saw."""
        self.settled = False
        """From then on the pose is never turned at once."""
        self._first: int | None = None
        self._felt = self._leans = False
        """Whether there has been a vertical, and whether `odom` had to be turned at once."""
        self._places: list[Array] = []
        """Until it has settled, the path so far. A turn about its middle bends it least."""

    def correction(
        self, stamp: int, odom_from_base: Array, base_from_view: Array, vertical: Vertical | None
    ) -> Array | None:
        """The motion in `odom` that the pose is to make, if any."""
        seconds, self._last = (stamp - self._last) / SECOND, stamp
        self._first = stamp if self._first is None else self._first
        self.settled |= stamp - self._first > _SETTLING
        if self.settled:
            self._places.clear()
        self._places.append(odom_from_base[:3, 3])
        if vertical is None:
            return None
        odom_from_view = odom_from_base @ base_from_view
        x, y, z = odom_from_view[:3, :3] @ vertical.up
        tilt = math.atan2(across := math.hypot(x, y), z)
        axis = np.array([y, -x, 0]) / across if across > 1e-9 else np.array([1.0, 0, 0])
        allowed = _ACCELERATING if vertical.sigma is None else 2 * vertical.sigma
        certain, angle = vertical.sigma is not None and vertical.sigma < _SETTLED, 0.0
        # A root whose z is not up shows by a camera that would look at the sky or the floor.
        rights_camera = _UPRIGHT @ (vertical.up - odom_from_view[2, :3]) > 0.5
        self._believed |= (
            vertical.credible
            or (tilt >= _STEEPEST and rights_camera)
            or math.hypot(*base_from_view[:3, 3]) < _HOUSING
        )
        overdue = self._put_off and certain and tilt >= _WORST
        if not self._believed and (self._put_off or tilt > _SLOPE):
            self._put_off |= not self.settled
        elif overdue or (not self.settled and (certain or not self._felt)):
            if (tilt > allowed or self._leans) and (tilt < _STEEPEST or rights_camera):
                angle, self._leans = tilt, True
            self.settled, self._put_off = certain, False
        elif certain and tilt < _WORST:
            angle = np.clip(tilt - max(allowed, _TOLERANCE), 0, _RATE * min(seconds, 1))
            self._put_off = False
        self._felt = True
        self.level = bool(tilt - angle < max(allowed, _TOLERANCE) + _TOLERANCE)
        if not angle:
            return None
        rotation, pivot = turn(angle * axis).rotation_matrix, np.mean(self._places, axis=0)
        return matrices.rigid(rotation, pivot - rotation @ pivot)
