"""A picture of a target, and how it looks from somewhere else."""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.training.clutter import blend

_WIDEST = 640
_UPRIGHT = 0.3
"""The share of views that are about square to the image, as most real ones are."""
_LEAST_AREAS = (140, 200, 280, 400, 560, 800)
_CONTRAST_KEPT = 0.33
_FOCAL_LENGTHS = (130, 500)
"""In pixels of the network's input: fields of view from 100 down to 35 degrees."""


class TargetPlacement(NamedTuple):
    warp: Array
    """The homography from a view's pixels to a canvas's."""
    box: Box
    legible: bool
    """Whether its pattern shows. A blur that was taught as a target would cause false alarms."""
    span: float
    """The target's longer side in pixels if it faced the camera: the inverse of its depth."""

    def moved(self, x: float, y: float) -> "TargetPlacement":
        shift = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
        box = self.box._replace(x=self.box.x + x, y=self.box.y + y)
        return self._replace(warp=shift @ self.warp, box=box)


class TargetView:
    def __init__(
        self, pixels: Array, outline: Array, span: float, turn: float = 180, tilt: float = 70
    ) -> None:
        """`pixels` are BGRA. It may be shown turned and tilted by up to so many degrees."""
        self.outline, self.span = np.array(outline, np.float32), span
        self._turn, self._tilt = math.radians(turn), math.radians(tilt)
        self._size = np.array(pixels.shape[1::-1])
        self._levels = [cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)]
        while min(self._levels[-1].shape[:2]) >= 8:
            half = cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels.append(half)

    @classmethod
    def of_picture(cls, pixels: Array, width: float, height: float) -> "TargetView":
        """The opaque part of a BGRA picture, stretched to the proportions of that size."""
        x, y, w, h = cv2.boundingRect(
            np.array(pixels[..., 3] > pixels[..., 3].max() // 2, np.uint8)
        )
        span = min(max(w, h, 64), _WIDEST)
        size = [max(round(span * side / max(width, height)), 1) for side in (width, height)]
        pixels = cv2.resize(pixels[y : y + h, x : x + w], size, interpolation=cv2.INTER_AREA)
        hull = cv2.convexHull(cv2.findNonZero(np.array(pixels[..., 3] > 0, np.uint8)))
        return cls(pixels, cv2.approxPolyDP(hull, span / 200, True).reshape(-1, 2) + 0.5, span)

    def small(self) -> Array:
        """BGRA, in which the colours are multiplied by alpha."""
        return next((one for one in self._levels[::-1] if max(one.shape) >= 64), self._levels[0])

    def colours(self) -> Array:
        """(n, 3)"""
        pixels = self._levels[0].reshape(-1, 4)
        opaque = pixels[pixels[:, 3] >= pixels[:, 3].max(), :3]
        return opaque[:: len(opaque) // 500 + 1]

    @cached_property
    def _least_area(self) -> float:
        """In square pixels: smaller, and under a usual blur, it has lost much of its contrast."""
        pixels = next(
            level
            for level in self._levels[::-1]
            if max(level.shape) >= 64 or level is self._levels[0]
        )
        inside, scale = np.array(pixels[..., 3] > 250, np.uint8), len(pixels) / self._size[1]
        area, colours = cv2.contourArea(self.outline) * scale**2, pixels[..., :3].copy()
        colours[inside == 0] = cv2.mean(colours, inside)[:3]
        sharp = np.linalg.norm(cv2.meanStdDev(colours, mask=inside)[1])
        for least in _LEAST_AREAS:
            blurred = cv2.GaussianBlur(colours, (0, 0), math.sqrt(area / least))
            if np.linalg.norm(cv2.meanStdDev(blurred, mask=inside)[1]) >= _CONTRAST_KEPT * sharp:
                break
        return least

    def place(self, random: np.random.Generator, side: float) -> TargetPlacement:
        """From a random direction, with a box at (0, 0) whose longer side is `side`."""
        turn, axis = random.uniform(-self._turn, self._turn), random.uniform(0, 2 * math.pi)
        if random.random() < _UPRIGHT:
            turn = round(turn / (math.pi / 2)) * math.pi / 2 + turn / 30
        lean = random.uniform(0, self._tilt) * np.array([math.cos(axis), math.sin(axis), 0])
        warp = cv2.Rodrigues(lean)[0] @ cv2.Rodrigues(np.array([0, 0, turn]))[0] / self.span
        depth = max(random.uniform(*_FOCAL_LENGTHS) / side, 1.1)
        warp[:, 2] = (0, 0, depth) - warp[:, :2] @ self._size / 2
        outline = cv2.perspectiveTransform(self.outline[None], warp)[0]
        focal_length = side / np.ptp(outline, axis=0).max()
        outline *= focal_length
        warp[:2] *= focal_length
        box = Box(*outline.min(axis=0).tolist(), *np.ptp(outline, axis=0).tolist())
        legible = cv2.contourArea(outline) >= self._least_area
        placement = TargetPlacement(warp, box, legible, focal_length / depth)
        return placement.moved(-box.x, -box.y)

    def draw(self, canvas: Array, placement: TargetPlacement, tint: Array) -> None:
        """`tint` (3, 4) maps BGRA to the BGR that is drawn."""
        frame = np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]], np.float32) * np.array(
            self._size, np.float32
        )
        corners = cv2.perspectiveTransform(frame, placement.warp)[0]
        x, y = np.maximum(np.floor(corners.min(axis=0)), 0).astype(int)
        right, bottom = np.maximum(np.ceil(corners.max(axis=0)), 0).astype(int)
        part = canvas[y:bottom, x:right]
        if not part.size:
            return
        # A small target is drawn at twice its size and averaged, as a sensor's pixels do.
        fine = 2 if placement.span < 100 else 1
        level = round(math.log2(self.span / (fine * placement.span)))
        source = self._levels[min(max(level, 0), len(self._levels) - 1)]
        across, down = self._size / source.shape[1::-1]
        before = np.array([[across, 0, across / 2], [0, down, down / 2], [0, 0, 1]])
        after = np.array([[fine, 0, -x * fine - 0.5], [0, fine, -y * fine - 0.5], [0, 0, 1]])
        size = part.shape[1::-1]
        layer = cv2.warpPerspective(
            source, after @ placement.warp @ before, (size[0] * fine, size[1] * fine)
        )
        blend(part, cv2.transform(cv2.resize(layer, size), np.vstack([tint, (0, 0, 0, 1)])))
