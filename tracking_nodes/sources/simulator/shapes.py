"""The solids that the simulated world is made of."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose

BOX, CYLINDER, ELLIPSOID = range(3)

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_UNUSED = np.zeros((3, 3))
_ROW = np.dtype(
    [
        ("form", "i8"),
        ("centre", "f8", 3),
        ("half", "f8", 3),
        ("cos", "f8"),
        ("sin", "f8"),
        ("texture", "i8"),
        ("tile", "f8"),
        ("tilted", "i8"),
        ("axes", "f8", (3, 3)),
    ]
)


class Shape(NamedTuple):
    """Turned about the vertical by `yaw`, and upright unless it has a `tilt`."""

    form: int
    centre: tuple[float, float, float]
    size: tuple[float, float, float]
    texture: int
    tile: float = 0.0
    """The texture repeats every so many metres; at 0 it is stretched over each face."""
    yaw: float = 0.0
    tilt: tuple[float, float] = (0.0, 0.0)
    """Roll and pitch."""

    @property
    def pose(self) -> Pose:
        return Pose.from_rpy(self.centre, (*self.tilt, self.yaw))

    def corners(self) -> Array:
        """Of the box round it, in the scene's frame."""
        return self.pose.apply(_CORNERS * self.size)

    def moved(self, x: float, y: float, yaw: float) -> "Shape":
        """This part of an object, with the object standing at x, y and facing `yaw`."""
        centre = (Pose.from_rpy((x, y, 0), (0, 0, yaw)) @ Pose(self.centre)).translation
        return self._replace(centre=centre, yaw=self.yaw + yaw)


def table(shapes: Sequence[Shape]) -> Array:
    """The shapes as the records that the ray caster reads."""
    return np.array([_row(shape) for shape in shapes], _ROW)


def _row(shape: Shape) -> tuple[object, ...]:
    form, centre, size, texture, tile, yaw, tilt = shape
    axes = shape.pose.rotation_matrix.T if any(tilt) else _UNUSED
    half = np.divide(size, 2)
    return form, centre, half, np.cos(yaw), np.sin(yaw), texture, tile, any(tilt), axes
