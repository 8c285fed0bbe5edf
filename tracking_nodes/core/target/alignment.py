"""Lays the target's picture over the image, by Gauss-Newton steps on a homography.

A homography here takes (u, v, 1) to a ray; u runs from -1 to 1 across the picture, and v up it.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.target.patch import Patch
from tracking_nodes.core.target.pose_fit import Misfit
from tracking_nodes.core.target.shape import UNIT_CORNERS, FlatShape

_SIDES = (24, 32, 40, 48, 64)
"""Template sizes in pixels. The first that covers the target is used; the last bounds the cost."""
_GREY = np.array([0.2, 0.5, 0.3], np.float32)
"""Weights of blue, green and red in linear light, the same for the picture and the image."""
_BLEED = 2.2
"""Pixels from the outline within which the background shows."""


class Match(NamedTuple):
    homography: Array
    likeness: float
    """The correlation with the picture."""
    seen: float
    """The share that is inside the image."""
    misfit: Misfit

    @property
    def corners(self) -> Array:
        return UNIT_CORNERS @ self.homography[:, :2].T + self.homography[:, 2]


class TargetTemplate:
    def __init__(self, pixels: Array, shape: FlatShape) -> None:
        """`pixels` is BGRA. What is transparent, such as a gate's opening, is not compared."""
        self.shape = shape
        self._to_plane = np.eye(3)
        self._to_plane[:2, :2] = shape.axes.T
        light = ((pixels[..., :3] / np.float32(255)) ** np.float32(2.2)) @ _GREY
        # The picture shows the upright bounds of the outline.
        half = np.abs(shape.corners).max(axis=0)
        spots = (_grid(256)[..., :2] @ shape.axes / half * (1, -1) + 1) / 2 * 256 - 0.5
        both = np.dstack([light, pixels[..., 3] / np.float32(255)])
        both = cv2.resize(both, (256, 256), interpolation=cv2.INTER_AREA)
        self._both = cv2.remap(
            both, spots.astype(np.float32), None, 1, borderMode=cv2.BORDER_REPLICATE
        )
        self._level = lru_cache(maxsize=None)(self._make_level)
        self._eroded = lru_cache(maxsize=64)(self._erode)

    @property
    def plain(self) -> bool:
        """Whether it has too little on it to be aligned."""
        inside = self._inside(_SIDES[-1], np.full(2, 0.1))
        slopes = self._level(_SIDES[-1], 1.0)[1][-8:, inside.ravel() > 0]
        return bool(np.linalg.eigvalsh(slopes @ slopes.T)[0] < 1)

    def homography(self, pose: Array) -> Array:
        return pose[..., :3, [0, 1, 3]] @ self._to_plane

    def likeliest(self, patch: Patch, homographies: Sequence[Array], count: int) -> list[Array]:
        side = _SIDES[0]
        inside = self._inside(side, np.full(2, 0.15))
        alike = []
        for homography in homographies:
            image, seen = self._sample(patch, homography, side, 1.0)
            alike.append(_correlation(image, self._level(side, 1.0)[0], inside * seen))
        return [homographies[index] for index in np.argsort(alike)[::-1][:count]]

    def align(self, patch: Patch, homography: Array, rough: bool) -> Match | None:
        """A `rough` start may be off by a twentieth of the target, another by two pixels."""
        ends = np.array([(1, 0, 1), (-1, 0, 1), (0, 1, 1), (0, -1, 1)]) @ homography.T
        spans = np.linalg.norm(np.diff(patch.project(ends), axis=0)[::2], axis=1)
        if not spans.min() > 3 * _BLEED:
            return None
        side = next((one for one in _SIDES if one >= spans.max()), _SIDES[-1])
        inside = self._inside(side, 2 * _BLEED / spans)
        stages = [(side / 24, 8)] * rough + [(side / 48, 3), (0.5, 3)]
        for softness, rounds in stages:
            picture, terms = self._level(side, softness)
            weights = inside
            for _ in range(rounds):
                image, seen = self._sample(patch, homography, side, softness)
                if not (solved := _step(image, terms, weights * seen)):
                    return None
                step, information, trust = solved
                homography = homography @ np.linalg.inv(
                    np.eye(3) + np.append(step, 0).reshape(3, 3)
                )
                weights = inside * trust
                if np.abs(step).max() * side < 0.1 * softness:
                    break
        # Neighbouring samples share their noise, the more so where the target has few pixels.
        root = np.linalg.cholesky(information / (8 * max(side**2 / spans.prod(), 1)))
        back = np.linalg.inv(homography)

        def misfit(poses: Array) -> Array:
            change = back @ self.homography(poses)
            change = change / change[..., 2:, 2:] - np.eye(3)
            return change.reshape(*change.shape[:-2], 9)[..., :8] @ root

        likeness = _correlation(image, picture, inside * seen)
        return Match(homography, likeness, float(np.average(seen, weights=inside)), misfit)

    def _inside(self, side: int, margins: Array) -> Array:
        """1 where the picture is opaque, and `margins` (in u and v) from where it is not."""
        return self._eroded(side, *(int(2 * round(margin * side / 2) + 1) for margin in margins))

    def _erode(self, side: int, across: int, down: int) -> Array:
        opaque = cv2.resize(self._both[..., 1], (side, side), interpolation=cv2.INTER_AREA) > 0.5
        if self.shape.round:
            opaque &= np.hypot(*_grid(side)[..., :2].T) < 1
        brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (across, down))
        return cv2.erode(opaque.astype(np.float32), brush, borderValue=0)

    def _sample(
        self, patch: Patch, to_ray: Array, side: int, softness: float
    ) -> tuple[Array, Array]:
        light, seen = patch.sample(patch.project(_grid(side) @ to_ray.T))
        grey = light @ _GREY if light.shape[2] == 3 else light[..., 0]
        return cv2.GaussianBlur(grey, (0, 0), softness), seen

    def _make_level(self, side: int, softness: float) -> tuple[Array, Array]:
        """The picture, and a row for each term that is fitted: light, tone, blur and motion."""
        small = cv2.resize(self._both[..., 0], (side, side), interpolation=cv2.INTER_AREA)
        picture = cv2.GaussianBlur(small, (0, 0), np.hypot(softness, 0.8)).astype(float)
        down, du = np.gradient(picture, 2 / side)
        dv, (u, v, one) = -down, _grid(side).transpose(2, 0, 1)
        bends = [cv2.Sobel(picture, -1, *orders) for orders in ((2, 0), (1, 1), (0, 2))]
        radial = -(u * du + v * dv)
        motion = [du * u, du * v, du, dv * u, dv * v, dv, radial * u, radial * v]
        # A camera's sharpening and tone curve fatten what is bright, which must not pass for size.
        steep = np.hypot(du, dv)
        tone = [picture**2, np.sqrt(picture), steep, steep / np.sqrt(picture + 0.01)]
        light = [picture, u * picture, v * picture, one]
        return picture, np.reshape([*light, *tone, *bends, *motion], (-1, side * side))


def _step(image: Array, terms: Array, weights: Array) -> tuple[Array, Array, Array] | None:
    """The picture's motion, the information on it, and how far each pixel agrees."""
    flat, levels = weights.ravel().astype(float), image.ravel().astype(float)
    if (total := flat.sum()) < 60:
        return None
    weighted = terms * flat
    normal = weighted @ terms.T
    inverse = np.linalg.inv(normal + np.diag(1e-9 * normal.diagonal() + 1e-12))
    solution = inverse @ (weighted @ levels)
    squares = (levels - solution @ terms) ** 2
    variance = squares @ flat / total + 1e-10
    # The fitted gain would be too low while the two are still apart.
    seen, shared, drawn = _covariances(levels, terms[0], flat)
    gain = np.sqrt(seen / drawn)
    if shared <= 0 or np.abs(step := solution[-8:] / gain).max() > 0.5:
        return None
    return (
        step,
        np.linalg.inv(inverse[-8:, -8:]) * gain**2 / variance,
        1 / (1 + squares.reshape(image.shape) / (9 * variance)),
    )


def _correlation(first: Array, second: Array, weights: Array) -> float:
    if weights.sum() < 20:
        return 0.0
    a, both, b = _covariances(first.ravel(), second.ravel(), weights.ravel().astype(float))
    return float(both / np.sqrt(a * b + 1e-20))


def _covariances(first: Array, second: Array, weights: Array) -> tuple[float, float, float]:
    """Of the first, of both, and of the second. `np.cov` spends most of its time on checks."""
    shares = weights / weights.sum()
    first, second = first - first @ shares, second - second @ shares
    weighted = first * shares
    return weighted @ first, weighted @ second, (second * shares) @ second


@lru_cache
def _grid(side: int) -> Array:
    v, u = (np.mgrid[:side, :side] + 0.5) * 2 / side - 1
    return np.dstack([u, -v, np.ones_like(u)])
