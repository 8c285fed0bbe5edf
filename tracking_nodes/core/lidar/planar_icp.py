"""Point-to-line ICP between two planar scans that already lie roughly on each other."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from tracking_nodes.core.arrays import Array

_SCALES = (0.5, 0.25, 0.12, 0.06, 0.03, 0.03)
"""Metres: the robust kernel's width in each iteration, down to the noise of a cheap scanner."""
_MAX_CORRESPONDENCE = 0.4
"""Metres to the nearest point, beyond which a correspondence is ignored."""
_NEIGHBOUR = 2
"""Rays to either side that give a point's normal."""
_MOST_POINTS = 360
"""Denser scans are thinned to this, about one point a degree, to bound the time."""


class Alignment(NamedTuple):
    overlap: float
    """The share of the points that lie on the reference afterwards."""
    turn: float
    """Radians by which they had to be turned."""


def align(points: Array, reference: Array) -> Alignment:
    """Both are (n, 2), in the order of their rays."""
    if min(len(points), len(reference)) <= 4 * _NEIGHBOUR:
        return Alignment(0.0, 0.0)
    centre = reference.mean(axis=0)
    points, reference = (
        points[:: 1 + len(points) // (_MOST_POINTS + 1)] - centre,
        reference - centre,
    )
    tangents = (np.roll(reference, -_NEIGHBOUR, 0) - np.roll(reference, _NEIGHBOUR, 0)) @ (1, 1j)
    normals = np.exp(1j * np.angle(1j * tangents))
    tree, moved, targets, turn = cKDTree(reference), points @ (1, 1j), reference @ (1, 1j), 0.0
    for scale in _SCALES:
        distances, nearest = tree.query(np.column_stack([moved.real, moved.imag]))
        across = normals[nearest]
        errors = ((moved - targets[nearest]) * across.conj()).real
        weights = (distances < _MAX_CORRESPONDENCE + scale) / (1 + (errors / scale) ** 2) ** 2
        jacobian = np.column_stack([across.real, across.imag, (1j * moved * across.conj()).real])
        weighted = jacobian.T * weights
        x, y, yaw = -np.linalg.solve(weighted @ jacobian + np.eye(3), weighted @ errors)
        moved, turn = moved * np.exp(1j * yaw) + complex(x, y), turn + yaw
    return Alignment(float(weights.mean()), float(turn))
