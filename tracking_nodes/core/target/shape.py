"""A flat target of known size. Its frame is at its centre: x right, y up, z towards the viewer."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.matrices import apply

UNIT_CORNERS = np.array([(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)])
"""Clockwise from the top left, as the viewer sees them."""


class FlatShape(NamedTuple):
    width: float
    height: float
    round: bool = False
    """A circle, whose diameter is both `width` and `height`."""
    angle: float = math.pi / 2
    """Of a parallelogram's bottom left corner."""

    @property
    def axes(self) -> Array:
        """(2, 2): the rows lead from the centre to the middles of the right and the top side."""
        up = self.height * math.cos(self.angle), self.height * math.sin(self.angle)
        return np.array([(self.width, 0.0), up]) / 2

    @property
    def corners(self) -> Array:
        """(4, 2), of the parallelogram, or of the square round the circle."""
        return UNIT_CORNERS @ self.axes

    def outline(self, count: int) -> tuple[Array, Array]:
        """Points (count, 2) spread along it, short of any corner, and their outward normals."""
        if self.round:
            points, normals = unit_circle(count), unit_circle(count)
            return points @ self.axes, normals
        points, normals = along_sides(self.corners, count // 4)
        return points, -normals

    def outside(self, points: Array) -> Array:
        """By how far points (..., 2) in its plane are outside the outline; negative inside."""
        if self.round:
            return np.hypot(points[..., 0], points[..., 1]) - self.width / 2
        back = np.linalg.inv(self.axes)
        return ((np.abs(points @ back) - 1) / np.hypot(*back)).max(axis=-1)

    def pixels(self, camera_from_target: Array, lens: Lens) -> Array:
        """Its outline in the image, in order and with any corners; NaN where it is unseen."""
        steps = np.linspace(0, 1, 8, endpoint=False)[:, None]
        sides = np.roll(self.corners, -1, axis=0) - self.corners
        edge = (self.corners[:, None] + steps * sides[:, None]).reshape(-1, 2)
        points = self.outline(64)[0] if self.round else edge
        return lens.project(in_space(camera_from_target, points))

    def box(self, camera_from_target: Array, lens: Lens) -> Box:
        """The upright bounds of `pixels`, not clipped to the image. Of no area if it is unseen."""
        pixels = self.pixels(camera_from_target, lens) + 0.5
        if not len(pixels := pixels[np.isfinite(pixels[:, 0])]):
            return Box(0.0, 0.0, 0.0, 0.0)
        return Box(*pixels.min(axis=0).tolist(), *np.ptp(pixels, axis=0).tolist())


def unit_circle(count: int) -> Array:
    angles = np.arange(count) * math.tau / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def along_sides(corners: Array, each: int) -> tuple[Array, Array]:
    """For quadrilaterals (..., 4, 2): points on the sides, and the normals from y towards x."""
    sides = (np.roll(corners, -1, axis=-2) - corners)[..., None, :]
    points = corners[..., None, :] + np.linspace(0.08, 0.92, each)[:, None] * sides
    normals = sides[..., ::-1] * (1, -1) / np.linalg.norm(sides, axis=-1, keepdims=True)
    shape = (*corners.shape[:-2], 4 * each, 2)
    return points.reshape(shape), np.broadcast_to(normals, points.shape).reshape(shape)


def in_space(camera_from_target: Array, points: Array) -> Array:
    """Points (n, 2) of the target's plane, in the camera's frame."""
    return apply(camera_from_target, np.column_stack([points, np.zeros(len(points))]))


def on_plane(camera_from_target: Array, rays: Array) -> Array:
    """Where rays (n, 3) meet the plane of each pose (..., 4, 4), as (..., n, 2) in that plane."""
    seen = rays @ np.swapaxes(np.linalg.inv(camera_from_target[..., :3, [0, 1, 3]]), -1, -2)
    return seen[..., :2] / seen[..., 2:]
