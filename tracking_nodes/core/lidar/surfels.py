"""Surfels: points with the normals of their surfaces. A LiDAR's keyframes consist of them."""

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices

SURFEL = np.dtype([("point", "<f4", 3), ("normal", "<f2", 3)])
"""A normal points to the side that the surface was seen from."""
NO_SURFELS = np.zeros(0, SURFEL)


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

    def __init__(self, surfels: Array, reach: float) -> None:
        """A point that is over `reach` metres from every surfel has no plane."""
        self._points, self._normals = parts_of(surfels)
        self._tree, self._reach = KDTree(self._points, balanced_tree=False), reach

    def planes(self, points: Array, origin: Array) -> Array:
        """As `VoxelMap.planes`."""
        return self.nearest(points)[1]

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """For each point, the distance to the nearest surfel, and that one's plane."""
        distances, rows = self._tree.query(points, distance_upper_bound=self._reach)
        found, planes = np.isfinite(distances), np.zeros((len(points), 5))
        planes[found, :3] = normals = self._normals[rows[found]]
        planes[found, 3] = np.einsum("ij,ij->i", normals, self._points[rows[found]])
        return distances, planes
