"""Reads a LiDAR's sparse depth image between its points."""

import math

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array

_NEIGHBOURS, _FEWEST = 12, 4
"""The most and the fewest points for a plane. A fourth is needed to show that it does not fit."""
_SEARCH_RADIUS = math.radians(3.0)
"""Round a pixel's ray. It must span the gap between rings; more crosses more depth edges."""
_MAX_PLANE_RESIDUAL = 0.02
"""Points that leave their plane by this share of their depth lie on both sides of an edge."""
_LEVELLING = np.diag([0, 0.02, 0.02])
"""Across a single row of points no slope is known, so the surface is taken to face the camera."""
_MAX_POINTS = 40_000
"""Denser depth images are thinned to this, which bounds the time to build the k-d tree."""


def depths_at(metres: Array, pixels: Array, focal: float) -> Array:
    """For each of `pixels`, the depth of the plane through the points around it, or NaN."""
    depths = np.full(len(pixels), np.nan)
    flat = np.flatnonzero((metres > 0) & (metres < np.inf))
    if len(flat) < _FEWEST:
        return depths
    flat = flat[:: math.ceil(len(flat) / _MAX_POINTS)]
    reach = _SEARCH_RADIUS * focal
    places = np.column_stack(np.divmod(flat, metres.shape[1])[::-1]) / reach
    tree = KDTree(places, 64, compact_nodes=False, balanced_tree=False)
    distances, nearest = tree.query(pixels / reach, _NEIGHBOURS, distance_upper_bound=1)
    covered = np.isfinite(distances[:, _FEWEST - 1])
    found = np.isfinite(distances[covered])
    nearest = nearest[covered] * found
    offsets = places[nearest] - pixels[covered, None] / reach
    # In a plane, inverse depth is linear in the pixel.
    terms = np.dstack([found, offsets * found[..., None]])
    inverse_depth = (found / metres.take(flat[nearest]))[..., None]
    planes = np.linalg.solve(
        terms.swapaxes(1, 2) @ terms + _LEVELLING, terms.swapaxes(1, 2) @ inverse_depth
    )
    misfits, centres = np.abs(terms @ planes - inverse_depth).max(axis=(1, 2)), planes[:, 0, 0]
    depths[covered] = 1 / np.where(misfits < _MAX_PLANE_RESIDUAL * centres, centres, np.nan)
    return depths
