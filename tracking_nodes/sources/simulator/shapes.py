"""The solids that the simulated world is made of."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose

BOX, CYLINDER, ELLIPSOID = range(3)

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_ROW = np.dtype(
    [
        ("form", "i8"),
        ("centre", "f8", 3),
        ("half", "f8", 3),
        ("cos", "f8"),
        ("sin", "f8"),
        ("texture", "i8"),
        ("tile", "f8"),
    ]
)


class Shape(NamedTuple):
    """Upright, and turned about the vertical by `yaw`."""

    form: int
    centre: tuple[float, float, float]
    size: tuple[float, float, float]
    texture: int
    tile: float = 0.0
    """The texture repeats every so many metres; at 0 it is stretched over each face."""
    yaw: float = 0.0

    def corners(self) -> Array:
        """Of the box round it, in the scene's frame."""
        return Pose.from_rpy(self.centre, (0, 0, self.yaw)).apply(_CORNERS * self.size)

    def moved(self, x: float, y: float, yaw: float) -> "Shape":
        """This part of an object, with the object standing at x, y and facing `yaw`."""
        centre = (Pose.from_rpy((x, y, 0), (0, 0, yaw)) @ Pose(self.centre)).translation
        return self._replace(centre=centre, yaw=self.yaw + yaw)


def table(shapes: Sequence[Shape]) -> Array:
    """The shapes as the records that the ray caster reads."""
    rows = [
        (s.form, s.centre, np.divide(s.size, 2), np.cos(s.yaw), np.sin(s.yaw), s.texture, s.tile)
        for s in shapes
    ]
    return np.array(rows, _ROW)
