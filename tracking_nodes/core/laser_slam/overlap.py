"""Measures how far two maps' walls agree, where both know the floor."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.picture import FREE, centres_of, values_at
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.ray_check import OCCUPIED_THRESHOLD
from tracking_nodes.core.stream.readings import Grid

_PATCH, _ON_WALL = 0.2, 0.2
"""Metres. Walls are counted in patches, and agree if they are so near."""
_NEIGHBOURS, _STRAIGHT = 7, 0.06
"""A patch is on a plain wall if so many nearest ones lie within these metres, RMS, of a line."""
_PLAIN_WEIGHT = 0.25
"""Of such a patch as evidence. Plain walls fit wherever there is a corridor."""
_CONFLICT_COST = 2.5
"""The evidence that a wall in the other map's free space takes away."""
_ENOUGH, _ENOUGH_SHARE, _LEAST = 15.0, 0.6, 4.0
"""Metres of evidence that show an overlap. For a small map, this share of its own will do."""


class Overlap(NamedTuple):
    """Metres of wall, as a mean over the two maps."""

    agreeing: float
    conflicting: float
    evidence: float
    """`agreeing`, with plain walls counted for less."""

    @property
    def score(self) -> float:
        return self.evidence - _CONFLICT_COST * self.conflicting

    def __str__(self) -> str:
        return f"{self.agreeing:.0f} m of wall agree and {self.conflicting:.0f} m conflict"


class Walls:
    def __init__(self, grid: Grid) -> None:
        walls = centres_of(grid, grid.cells >= OCCUPIED_THRESHOLD)
        self._grid, self._tree = grid, KDTree(walls)
        self._patches = walls[np.unique(np.floor(walls / _PATCH) @ (1, 1j), return_index=True)[1]]
        self._weights = np.where(_on_plain_walls(self._patches), _PLAIN_WEIGHT, 1.0)

    def overlap(self, other: "Walls", from_other: Planar) -> Overlap:
        both = self._judge(other, from_other) + other._judge(self, from_other.inverse())
        return Overlap(*(both * _PATCH / 2).tolist())

    def enough(self, other: "Walls") -> float:
        """The score from which the two overlap."""
        smaller = _PATCH * min(self._weights.sum(), other._weights.sum())
        return min(max(_ENOUGH_SHARE * smaller, _LEAST), _ENOUGH)

    def _judge(self, other: "Walls", from_other: Planar) -> Array:
        patches = from_other.apply(other._patches)
        near = np.isfinite(self._tree.query(patches, distance_upper_bound=_ON_WALL)[0])
        conflicts = (values_at(self._grid, patches[~near]) == FREE).sum()
        return np.array([near.sum(), conflicts, other._weights[near].sum()])


def _on_plain_walls(patches: Array) -> Array:
    if len(patches) < _NEIGHBOURS:
        return np.ones(len(patches), bool)
    around = patches[KDTree(patches).query(patches, _NEIGHBOURS)[1]]
    spreads = np.linalg.svd(around - around.mean(axis=1, keepdims=True), compute_uv=False)
    return spreads[:, 1] < _STRAIGHT * _NEIGHBOURS**0.5
