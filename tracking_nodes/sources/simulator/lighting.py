"""Which lamps light each part of a scene, and the shadows on its floor."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.raycast import SHADOW_CELLS, Light
from tracking_nodes.sources.simulator.scene import Scene
from tracking_nodes.sources.simulator.shapes import Shape

_BLUR = 9


class Lighting:
    def __init__(self, scene: Scene) -> None:
        corners = np.concatenate([shape.corners()[:, :2] for shape in scene.fixed])
        self._low = np.floor(corners.min(axis=0))
        columns, rows = np.ceil(corners.max(axis=0) - self._low).astype(int)
        self._shadows = np.ones((rows * SHADOW_CELLS, columns * SHADOW_CELLS), np.float32)
        self._darken(self._shadows, scene.fixed)

        lamps, self._reach = np.array(scene.lamps), scene.lamp_reach
        middles = np.dstack(np.meshgrid(range(columns), range(rows))) + self._low + 0.5
        distances = np.linalg.norm(middles[:, :, None] - lamps[:, :2], axis=-1)
        self._counts = (distances < self._reach + 0.5**0.5).sum(axis=-1)
        self._lamps = lamps[distances.argsort(axis=-1)[..., : self._counts.max()]]

    def light(self, movers: Sequence[Sequence[Shape]]) -> Light:
        shadows = self._shadows.copy() if movers else self._shadows
        for parts in movers:
            self._darken(shadows, parts)
        x, y = self._low
        return Light(x, y, self._lamps, self._counts, self._reach, shadows)

    def _darken(self, shadows: Array, shapes: Sequence[Shape]) -> None:
        """Soft patches under whatever stands on the floor."""
        standing = [
            shape.corners()[:, :2]
            for shape in shapes
            if shape.centre[2] + shape.size[2] / 2 > 0.05
            and shape.centre[2] - shape.size[2] / 2 < 0.8
        ]
        cells = ((np.array(standing) - self._low) * SHADOW_CELLS).astype(np.int32)
        left, top = first = (cells.min(axis=(0, 1)) - 2 * _BLUR).clip(0)
        right, bottom = (cells.max(axis=(0, 1)) + 2 * _BLUR).clip(0)
        window = shadows[top:bottom, left:right]
        if window.size:
            patch = np.ones_like(window)
            for footprint in cells - first:
                cv2.fillConvexPoly(patch, cv2.convexHull(footprint), 0.45)
            window *= cv2.blur(cv2.blur(patch, (_BLUR, _BLUR)), (_BLUR, _BLUR))
