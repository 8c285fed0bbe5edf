"""Scores a planar path by relations between pairs of its poses, as Kümmerle et al. do."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.laser_slam.planar import from_matrices, to_matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.storage.tum_file import read_rows

NEAR = SECOND // 20
"""How far a pose's stamp may be from a relation's."""
_FALSE = 0.5
"""Metres by which a loop must be off to be false."""


class Relations(NamedTuple):
    stamps: Array
    """(n, 2)"""
    first_from_second: Array
    """(n, 4, 4)"""


class RelationErrors(NamedTuple):
    """Of each relation whose two stamps have poses."""

    metres: Array
    radians: Array


def read_relations(path: Path) -> Relations:
    rows = [row.expect(8, "t1 t2 x y z roll pitch yaw") for row in read_rows(path)]
    if not rows:
        raise FileError(f"{path} holds no relations")
    stamps = [(row.stamp(), row._replace(fields=row.fields[1:]).stamp()) for row in rows]
    steps = np.array([row.numbers(2)[[0, 1, 5]] for row in rows])
    return Relations(np.array(stamps), to_matrices(steps))


def relation_ends(stamps: Array, relations: Relations) -> tuple[Array, Array]:
    """The indices (n, 2) in `stamps` of the relations that have both, and which those are."""
    nearest = np.searchsorted(stamps[:-1] + np.diff(stamps) // 2, relations.stamps)
    known = (np.abs(stamps[nearest] - relations.stamps) <= NEAR).all(axis=1)
    return nearest[known], known


def relation_errors(path: Trajectory, relations: Relations) -> RelationErrors:
    ends, known = relation_ends(path.stamps, relations)
    first, second = path.poses[ends.T]
    misses = matrices.inverse(first @ relations.first_from_second[known]) @ second
    x, y, yaw = from_matrices(misses).T
    return RelationErrors(np.hypot(x, y), np.abs(yaw))


def false_loops(graph: FloorGraph, truth: Trajectory) -> int:
    """Among those that are kept."""
    loops = graph.constraints[graph.constraints["loop"] & graph.constraints["kept"]]
    stamps = np.array([place.stamp for place in graph.keyframes])
    ends = np.column_stack([stamps[loops["first"]], stamps[loops["second"]]])
    errors = relation_errors(truth, Relations(ends, to_matrices(loops["first_from_second"])))
    return int((errors.metres > _FALSE).sum())
