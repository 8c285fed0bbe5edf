"""Adds the target to a view of the room, and does to both what a real camera does."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.target.shape import FlatShape, on_plane

_GAMMA = 2.2
_LINEAR = ((np.arange(256) / 255) ** _GAMMA).astype(np.float32)
_FINE = 3
"""Rays along each side of a pixel that may show the target."""


class Conditions(NamedTuple):
    light: float
    """As a share of the usual."""
    slope: float
    """By what share of that the image's right side is brighter than its middle."""
    softness: float
    """Of the lens, as a standard deviation in pixels."""
    noise: float
    """In grey levels."""


class Exposure:
    """Blur mixes light, not grey levels, so it is applied before the camera's gamma."""

    def __init__(self, shape: FlatShape, picture: Array, rays: Array) -> None:
        self._shape, self._rays = shape, rays.astype(np.float32)
        self._picture = cv2.LUT(np.ascontiguousarray(picture[..., :3]), _LINEAR)
        self._noise = np.random.default_rng(0).standard_normal(2 * rays.size, np.float32)

    def take(
        self,
        room: Array,
        smear: Array,
        poses: Sequence[Array],
        box: Box,
        conditions: Conditions,
        random: np.random.Generator,
    ) -> Array:
        """During the shot, the room moves by `smear` pixels and the target has `poses`."""
        light = cv2.filter2D(cv2.LUT(room, _LINEAR), -1, _streak(smear))
        if window := self._window(box):
            layers = np.mean([self._layer(pose, window, box) for pose in poses], axis=0)
            light[window] = light[window] * (1 - layers[..., 3:]) + layers[..., :3]
        light = cv2.GaussianBlur(light, (0, 0), conditions.softness)
        across = np.linspace(-1, 1, light.shape[1], dtype=np.float32)[:, None]
        light *= conditions.light * (1 + conditions.slope * across)
        first = random.integers(len(self._noise) - light.size)
        noise = self._noise[first : first + light.size].reshape(light.shape)
        grey = cv2.pow(cv2.max(light, (1e-6,) * 4), 1 / _GAMMA)
        return cv2.addWeighted(grey, 255, noise, conditions.noise, 0, dtype=cv2.CV_8U)

    def depth(self, room: Array, pose: Array, box: Box) -> Array:
        """True depths with the target in front."""
        metres = room.copy()
        if window := self._window(box):
            rays = self._rays[window]
            places = on_plane(pose, rays.reshape(-1, 3)).reshape(*rays.shape[:2], 2)
            inside = self._shape.outside(places) < 0
            metres[window][inside] = places[inside] @ pose[2, :2] + pose[2, 3]
        return metres

    def _window(self, box: Box) -> tuple[slice, slice] | None:
        height, width = self._rays.shape[:2]
        x, y, w, h = map(
            round, Box.around(*box.centre, box.w + 16, box.h + 16).clipped(width, height)
        )
        return (slice(y, y + h), slice(x, x + w)) if box.w and min(w, h) > 0 else None

    def _layer(self, pose: Array, window: tuple[slice, slice], box: Box) -> Array:
        """The target's light, and what share of each pixel it covers."""
        coarse = self._rays[window]
        rays = cv2.resize(coarse, None, fx=_FINE, fy=_FINE)
        places = cv2.perspectiveTransform(
            np.ascontiguousarray(rays[..., :2]), np.linalg.inv(pose[:3, [0, 1, 3]])
        )
        outside = self._shape.outside(places).astype(np.float32)
        step = np.hypot(*np.gradient(outside)) + 1e-9
        cover = np.clip(0.5 - outside / step, 0, 1)[..., None]
        side = int(np.clip(_FINE * max(box.w, box.h), 8, len(self._picture)))
        picture = cv2.resize(self._picture, (side, side), interpolation=cv2.INTER_AREA)
        at = (places / (self._shape.width, -self._shape.height) + 0.5) * side - 0.5
        seen = cv2.remap(
            picture, at.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        shade = 0.55 + 0.35 * abs(pose[2, 2])
        layer = np.dstack([seen * cover * np.float32(shade), cover])
        return cv2.resize(layer, coarse.shape[1::-1], interpolation=cv2.INTER_AREA)


def _streak(smear: Array) -> Array:
    """The kernel of a straight motion."""
    reach = int(np.abs(smear).max() / 2) + 1
    offsets = np.arange(-reach, reach + 1)
    steps = np.linspace(-0.5, 0.5, 9)[:, None]
    across, down = (np.clip(1 - np.abs(offsets - steps * size), 0, 1) for size in smear)
    return (down.T @ across / len(steps)).astype(np.float32)
