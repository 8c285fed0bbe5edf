"""An ideal camera."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array


class Pinhole(NamedTuple):
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int

    @property
    def k(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        """fx, fy, cx and cy, as a kernel takes them."""
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)

    def rays(self, pixels: Array) -> Array:
        """For pixels (n, 2): the points at a depth of 1."""
        rays = np.ones((len(pixels), 3))
        rays[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return rays

    def project(self, points: Array) -> Array:
        """For points (n, 3): their pixels, NaN for those that are not in front."""
        x, y, z = points.T
        depth, pixels = np.where(z > 1e-9, z, np.nan), np.empty((len(points), 2))
        pixels[:, 0], pixels[:, 1] = x / depth, y / depth
        pixels[:, 0] = pixels[:, 0] * self.fx + self.cx
        pixels[:, 1] = pixels[:, 1] * self.fy + self.cy
        return pixels

    def contains(self, pixels: Array, margin: float = 0.0) -> Array:
        x, y = pixels.T
        inside = (x >= margin) & (x <= self.width - 1 - margin)
        return inside & (y >= margin) & (y <= self.height - 1 - margin)
