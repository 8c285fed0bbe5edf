"""The camera at one moment, placed among a sweep's points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose

_NEAR_PLANE = 0.05
"""Metres. Corners nearer to the camera, or behind it, are moved here so that they project."""


@dataclass(frozen=True)
class CameraView:
    """Points are from the LiDAR, along the fixed axes. Image boxes are left, top, right, bottom."""

    lens: Lens
    pose: Pose

    @cached_property
    def axes(self) -> Array:
        """The rotation of `pose`."""
        return self.pose.rotation_matrix

    def in_camera(self, points: Array) -> Array:
        axes = self.axes.T
        # A row for each axis: NumPy is slow on rows of three.
        return (axes @ points.T - (axes @ self.pose.translation)[:, None]).T

    def pixels(self, points: Array) -> Array:
        """As boxes count them, from the image's corner. NaN where the lens gives none."""
        return self.lens.project(self.in_camera(points)) + 0.5

    @cached_property
    def size(self) -> Array:
        return np.array([self.lens.pinhole.width, self.lens.pinhole.height], float)

    def boxes_round(self, corners: Array) -> Array:
        """For 3D boxes (n, 8, 3): the part of the image that each covers, of no area if none."""
        local = self.in_camera(corners.reshape(-1, 3))
        ahead = local[:, 2].reshape(-1, 8).max(axis=1) > _NEAR_PLANE
        local[:, 2] = np.maximum(local[:, 2], _NEAR_PLANE)
        pixels = self.lens.project(local)
        # What the lens cannot show lies beyond the border, in the direction that a pinhole gives.
        beyond = np.isnan(pixels[:, 0])
        if beyond.any():
            pixels[beyond] = self.lens.pinhole.project(local[beyond] * (1e3, 1e3, 1))
            ahead &= ~beyond.reshape(-1, 8).all(axis=1)
        pixels = np.sort(pixels.reshape(-1, 8, 2), axis=1)[:, ::7] + 0.5
        return np.minimum(np.maximum(pixels, 0), self.size).reshape(-1, 4) * ahead[:, None]

    def is_cut(self, box: Array | Sequence[float], axis: int = 0) -> bool:
        """Whether the box reaches the image's left or right border; with axis 1, top or bottom."""
        return bool(box[axis] < 3 or box[axis + 2] > self.size[axis] - 3)
