"""A LiDAR keyframe's upright surfaces from above, which look the same from every direction.

A Scan Context (Kim and Kim 2018) ranks the places, and correlating two grids gives their offset.
"""

import math
from functools import cached_property

import cv2
import numpy as np
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.surfels import parts_of

_LEVEL = 0.7, 0.3, 0.1
"""Radians from the estimate of the vertical within which normals refine it, round by round."""
_UPRIGHT = 0.5
"""The largest vertical component of an upright surface's normal."""
_RINGS, _SECTORS, _FIRST_RING, _WIDENING = 12, 40, 0.75, 1.5
"""Each ring is wider than the last by that factor, so they span a room and a street: to 97 m."""
_CELLS, _REACH = 96, 3.0
"""A grid has so many cells each way. Its points lie within so many median ranges."""
_HEADINGS = np.linspace(0, math.tau, 72, endpoint=False)
"""Half a step moves the outermost points by under two cells."""
_PEAKS, _RIVAL = 4, 0.75
"""The most offsets that are proposed, and their least share of the best correlation."""


class BirdsEye:
    def __init__(self, surfels: Array, depth: float) -> None:
        points, normals = parts_of(surfels)
        self._level_from_view = _levelling(normals)
        upright = np.abs(normals @ self._level_from_view[2, :3]) < _UPRIGHT
        self._points = matrices.apply(self._level_from_view, points[upright])[:, :2] @ (1, 1j)
        self._radius = _REACH * depth
        self.cell = 3 * self._radius / _CELLS
        """Metres. A third of the grid stays empty, so that shifts do not wrap round."""

    def scan_context(self) -> Array:
        """As each ring's spectrum, for `likeness`."""
        ranges = np.maximum(np.abs(self._points), _FIRST_RING)
        rings = np.minimum(np.log(ranges / _FIRST_RING) / math.log(_WIDENING), _RINGS - 1)
        sectors = np.floor(np.angle(self._points) / math.tau * _SECTORS) % _SECTORS
        image = np.zeros((_RINGS, _SECTORS), np.float32)
        image[rings.astype(int), sectors.astype(int)] = 1
        image = ndimage.gaussian_filter(image, (0.5, 1.0), mode=("constant", "wrap"))
        image -= image.mean()
        return fft.rfft(image / (np.linalg.norm(image) + 1e-9))

    def poses_in(self, other: "BirdsEye") -> list[Array]:
        """Candidates for `other_from_view`, the likeliest first. A symmetric place has several."""
        theirs = fft.rfft2(cv2.GaussianBlur(self._grid(other._points), (5, 5), 1.0))
        scores = fft.irfft2(theirs * self._turned.conj())
        least = _RIVAL * scores.max()
        poses: list[Array] = []
        while len(poses) < _PEAKS and scores.max() > max(least, 0):
            peak = np.unravel_index(scores.argmax(), scores.shape)
            near = (
                (at + np.arange(-3, 4)) % size for at, size in zip(peak, scores.shape, strict=True)
            )
            scores[np.ix_(*near)] = 0
            x, y = ((np.array(peak[1:]) + _CELLS // 2) % _CELLS - _CELLS // 2) * self.cell
            level = matrices.from_vector(np.array([x, y, 0, 0, 0, _HEADINGS[peak[0]]]))
            poses.append(matrices.inverse(other._level_from_view) @ level @ self._level_from_view)
        return poses

    @cached_property
    def _turned(self) -> Array:
        """The spectrum of the grid at each heading."""
        return fft.rfft2([self._grid(self._points * turn) for turn in np.exp(1j * _HEADINGS)])

    def _grid(self, points: Array) -> Array:
        cells = points[np.abs(points) < self._radius] / self.cell + _CELLS / 2 * (1 + 1j)
        grid = np.zeros((_CELLS, _CELLS), np.float32)
        grid[cells.real.astype(int), cells.imag.astype(int)] = 1
        return grid


def likeness(context: Array, others: Array) -> Array:
    """Up to 1 for each of the other Scan Contexts, at the heading that suits it best."""
    return fft.irfft((others * context.conj()).sum(axis=1)).max(axis=1)


def _levelling(normals: Array) -> Array:
    """`level_from_view` by the floor or the ground, since a hand or a slope tilts the sensor."""
    up = np.array([0.0, 0.0, 1.0])
    for angle in _LEVEL:
        cosines = normals @ up
        up = up + (np.sign(cosines) * (np.abs(cosines) > math.cos(angle))) @ normals
        up /= np.linalg.norm(up)
    halfway = Rotation.from_quat([up[1], -up[0], 0.0, 1 + up[2]])
    return matrices.rigid(halfway.as_matrix(), np.zeros(3))
