"""A colour camera with registered depth."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator import raycast
from tracking_nodes.sources.simulator.lighting import Lighting
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.scene import Scene
from tracking_nodes.sources.simulator.shapes import Shape, table

_NEAR = 0.02
_DEPTH_RANGE = 8.0
_PAIRS = np.array([(a, b) for a, b in itertools.combinations(range(8), 2) if a ^ b in (1, 2, 4)]).T


class RenderedView(NamedTuple):
    """What the camera's rays hit. A ray has z = 1, so `reach` is the true depth."""

    shapes: Array
    movers: Sequence[list[Shape]]
    origin: Array
    rays: Array
    reach: Array
    hit: Array


class SimulatedCamera:
    def __init__(self, scene: Scene, rig: Rig) -> None:
        self._atlas = scene.atlas
        self._corners = np.array([shape.corners() for shape in scene.fixed])
        self._fixed = table(scene.fixed)
        self._lighting = Lighting(scene)
        self._rays = rig.rays()
        self._pixel_angle = 1 / rig.pinhole.fx
        # Each frame takes a window of this at random, which is far cheaper than drawing anew.
        self._noise = np.random.default_rng(0).standard_normal(4 * self._rays.size, np.float32)

        x, y = self._rays[..., 0], self._rays[..., 1]
        self._row_spans = y.min(axis=1), y.max(axis=1)
        self._column_spans = x.min(axis=0), x.max(axis=0)

    def look(self, scene_from_camera: Pose, movers: Sequence[list[Shape]]) -> RenderedView:
        moving = [part for parts in movers for part in parts]
        shapes = np.concatenate([self._fixed, table(moving)])
        corners = np.concatenate([self._corners, *([part.corners()] for part in moving)])
        low, high = _outline(scene_from_camera.inverse().apply(corners))
        windows = np.column_stack(
            [
                *_window(self._row_spans, low[:, 1], high[:, 1]),
                *_window(self._column_spans, low[:, 0], high[:, 0]),
            ]
        )
        origin = np.array(scene_from_camera.translation)
        rays = cv2.transform(self._rays, scene_from_camera.rotation_matrix)
        return RenderedView(
            shapes, movers, origin, rays, *raycast.cast(shapes, windows, origin, rays)
        )

    def colour(self, view: RenderedView, random: np.random.Generator) -> Array:
        """With smooth outlines, the softness of a lens, and noise of two grey levels."""
        setting = view.shapes, self._atlas, self._lighting.light(view.movers), view.origin
        picture = raycast.shade(*setting, view.rays, view.reach, view.hit, self._pixel_angle)
        rows, columns, rays, reach, hit = raycast.cast_edges(
            view.shapes, view.origin, view.rays, view.hit
        )
        fine = raycast.shade(*setting, rays, reach, hit, self._pixel_angle)
        # A finer ray may pass all the shapes that it was tried on; the pixel's own stands in.
        missed = np.einsum("ij->i", hit < 0, dtype=np.float32, casting="unsafe")[:, None]
        picture[rows, columns] = (np.einsum("ijk->ik", fine) + missed * picture[rows, columns]) / 4
        picture = cv2.GaussianBlur(picture, (3, 3), 0.6)
        # The -0.5 makes OpenCV's rounding a truncation.
        noise = self._draw(picture.shape, random)
        return cv2.addWeighted(picture, 1, noise, 2, -0.5, dtype=cv2.CV_8U)

    def depth(self, view: RenderedView, random: np.random.Generator) -> Array:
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


def box_round(shape: Shape, scene_from_camera: Pose, lens: Pinhole) -> Box:
    """Where a box shape appears in an undistorted image, hidden or not."""
    outline = _outline(scene_from_camera.inverse().apply(shape.corners()[None]))
    low, high = np.concatenate(outline) * lens.fx + (lens.width / 2, lens.height / 2)
    return Box(*map(float, (*low, *(high - low)))).clipped(lens.width, lens.height)


def _window(spans: tuple[Array, Array], low: Array, high: Array) -> tuple[Array, Array]:
    """The range of rows or columns that hold any ray between `low` and `high`."""
    return np.searchsorted(spans[1], low), np.searchsorted(spans[0], high, "right")


def _outline(corners: Array) -> tuple[Array, Array]:
    """The bounds at a depth of 1 of convex solids (n, 8, 3), cut off just in front of the lens."""
    first, second = corners[:, _PAIRS[0]], corners[:, _PAIRS[1]]
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (_NEAR - first[..., 2:]) / (second - first)[..., 2:]
        points = np.concatenate([corners, first + share * (second - first)], axis=1)
        flat = points[..., :2] / points[..., 2:]
    seen = np.concatenate([corners[..., 2:] >= _NEAR, (share > 0) & (share < 1)], axis=1)
    return np.where(seen, flat, 1e6).min(axis=1), np.where(seen, flat, -1e6).max(axis=1)
