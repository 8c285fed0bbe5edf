"""A colour camera with registered depth."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator import raycast
from tracking_nodes.sources.simulator.room import LAMPS, Room
from tracking_nodes.sources.simulator.shapes import Shape, table

WIDTH, HEIGHT, FOCAL = 640, 480, 420.0
K = np.array([[FOCAL, 0, (WIDTH - 1) / 2], [0, FOCAL, (HEIGHT - 1) / 2], [0, 0, 1]])

_NEAR = 0.02
_DEPTH_RANGE = 8.0
_SHADOW_CELLS = 512
_PAIRS = np.array(list(itertools.combinations(range(8), 2))).T


class View(NamedTuple):
    """What the camera's rays hit. A ray has z = 1, so `reach` is the true depth."""

    shapes: Array
    moving: list[Shape]
    origin: Array
    rays: Array
    reach: Array
    hit: Array


class Camera:
    def __init__(self, room: Room) -> None:
        self._room = room
        self._atlas = raycast.mipmaps(room.textures)
        self._corners = np.array([shape.corners() for shape in room.fixed])
        self._fixed = table(room.fixed)
        self._shadows = _shadows(room.fixed)
        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        self._rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(K).T
        # Each frame takes a window of this at random, which is far cheaper than drawing anew.
        self._noise = np.random.default_rng(0).standard_normal(4 * self._rays.size, np.float32)

    def look(self, room_from_camera: Pose, time: float) -> View:
        moving = self._room.moving(time)
        shapes = np.concatenate([self._fixed, table(moving)])
        corners = np.concatenate([self._corners, [shape.corners() for shape in moving]])
        low, high = _outline(room_from_camera.inverse().apply(corners))
        windows = np.column_stack([low[:, 1], high[:, 1] + 1, low[:, 0], high[:, 0] + 1])
        windows = windows.clip(0, (HEIGHT, HEIGHT, WIDTH, WIDTH)).astype(np.int64)
        origin = np.array(room_from_camera.translation)
        rays = cv2.transform(self._rays, room_from_camera.rotation_matrix)
        return View(shapes, moving, origin, rays, *raycast.cast(shapes, windows, origin, rays))

    def colour(self, view: View, random: np.random.Generator) -> Array:
        """With the softness of a lens, and noise of two grey levels."""
        shadows = self._shadows * _shadows(view.moving)
        picture = raycast.shade(view.shapes, self._atlas, LAMPS, shadows, *view[2:], 1 / FOCAL)
        picture = cv2.GaussianBlur(picture, (3, 3), 0.6) + 2 * self._draw(picture.shape, random)
        return picture.clip(0, 255).astype(np.uint8)

    def depth(self, view: View, random: np.random.Generator) -> Array:
        """Whole millimetres. Noise grows with range squared, and edges return nothing."""
        metres = view.reach.astype(np.float32)
        step = cv2.morphologyEx(metres, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        valid = (metres < _DEPTH_RANGE) & (step < 0.1 * metres)
        metres += 0.0015 * metres**2 * self._draw(metres.shape, random)
        return np.where(valid, np.rint(metres * 1000) / 1000, np.float32("nan"))

    def _draw(self, shape: tuple[int, ...], random: np.random.Generator) -> Array:
        count = int(np.prod(shape))
        first = random.integers(len(self._noise) - count)
        return self._noise[first : first + count].reshape(shape)


def box_round(shape: Shape, room_from_camera: Pose) -> Box:
    """Where a box shape appears in the image, hidden or not."""
    (low,), (high,) = _outline(room_from_camera.inverse().apply(shape.corners()[None]))
    return Box(*map(float, (*low, *(high - low)))).clipped(WIDTH, HEIGHT)


def _outline(corners: Array) -> tuple[Array, Array]:
    """The image bounds of convex solids (n, 8, 3), cut off just in front of the lens."""
    first, second = corners[:, _PAIRS[0]], corners[:, _PAIRS[1]]
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (_NEAR - first[..., 2:]) / (second - first)[..., 2:]
        points = np.concatenate([corners, first + share * (second - first)], axis=1)
        pixels = points[..., :2] / points[..., 2:] * FOCAL + (WIDTH / 2, HEIGHT / 2)
    seen = np.concatenate([corners[..., 2:] >= _NEAR, (share > 0) & (share < 1)], axis=1)
    return np.where(seen, pixels, 1e6).min(axis=1), np.where(seen, pixels, -1e6).max(axis=1)


def _shadows(shapes: Sequence[Shape]) -> Array:
    """Soft patches on the floor under whatever stands on it."""
    light = np.ones((_SHADOW_CELLS, _SHADOW_CELLS), np.float32)
    for shape in shapes:
        bottom, top = shape.centre[2] - shape.size[2] / 2, shape.centre[2] + shape.size[2] / 2
        if top > 0.05 and bottom < 0.8:
            footprint = (shape.corners()[:, :2] * 50 + _SHADOW_CELLS / 2).astype(np.int32)
            cv2.fillConvexPoly(light, cv2.convexHull(footprint), 0.45)
    return cv2.blur(cv2.blur(light, (9, 9)), (9, 9))
