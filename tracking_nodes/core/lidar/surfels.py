"""Surfels: points with the normals of their surfaces. A LiDAR's keyframes consist of them."""

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices

SURFEL = np.dtype([("point", "<f4", 3), ("normal", "<f2", 3)])
NO_SURFELS = np.zeros(0, SURFEL)

_SPACING = 0.3, 0.03
"""How far a surfel stands for its surface: metres, and more for each metre from the sensor."""


def surfels_of(points: Array, normals: Array) -> Array:
    surfels = np.empty(len(points), SURFEL)
    surfels["point"], surfels["normal"] = points, normals
    return surfels


def parts_of(surfels: Array) -> tuple[Array, Array]:
    """The points and the normals, as float64."""
    return surfels["point"].astype(float), surfels["normal"].astype(float)


def moved(surfels: Array, pose: Array) -> Array:
    points, normals = parts_of(surfels)
    return surfels_of(matrices.apply(pose, points), normals @ pose[:3, :3].T)


def are_sound(surfels: Array) -> bool:
    return all(np.isfinite(surfels[name]).all() for name in ("point", "normal"))


class SurfelMap:
    """What ICP aligns with, in place of a `VoxelMap`."""

    def __init__(self, surfels: Array) -> None:
        self._points, self._normals = parts_of(surfels)
        self._tree = KDTree(self._points, balanced_tree=False)

    def planes(self, points: Array, origin: Array, reach: Array) -> Array:
        """As `VoxelMap.planes`: that of the nearest surfel."""
        within = reach + _SPACING[0] + _SPACING[1] * np.linalg.norm(points, axis=1)
        distances, nearest = self._tree.query(points, distance_upper_bound=within.max(initial=1))
        found, planes = distances < within, np.zeros((len(points), 5))
        planes[found, :3] = normals = self._normals[nearest[found]]
        planes[found, 3] = np.einsum("ij,ij->i", normals, self._points[nearest[found]])
        return planes
