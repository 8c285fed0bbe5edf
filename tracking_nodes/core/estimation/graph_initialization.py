"""Moves whole parts of a pose graph to where their constraints put them, however far that is."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.graph_constraints import Constraints


def place(frames: Array, groups: Array, constraints: Constraints, fixed: Array) -> Array:
    """Hangs each group of similarities on those already placed, by a loop where it has one.

    Groups with a fixed node stay, as does the first of any that no constraint ties to a fixed node.
    """
    frames, placed = frames.copy(), np.isin(groups, groups[fixed])
    while not placed.all():
        crossing = constraints.only(placed[constraints.first] != placed[constraints.second])
        if not len(crossing.first):
            placed |= groups == groups[placed.argmin()]
            continue
        if crossing.loop.any():
            crossing = crossing.only(crossing.loop)
        forward = placed[crossing.first]
        loose = np.where(forward, crossing.second, crossing.first)
        measured = crossing.similarities()
        wanted = np.where(
            forward[:, None, None],
            frames[crossing.first] @ measured,
            frames[crossing.second] @ np.linalg.inv(measured),
        )
        group = groups == groups[loose[0]]
        frames[group] = (
            _agreed_move(frames[loose[group[loose]]], wanted[group[loose]]) @ frames[group]
        )
        placed |= group
    return frames


def _agreed_move(present: Array, wanted: Array) -> Array:
    """Of the moves that each satisfy one constraint, the one that suits the others best."""
    moves = wanted @ np.linalg.inv(present)
    misses = [np.linalg.norm(move @ present - wanted, axis=(1, 2)).sum() for move in moves]
    return moves[np.argmin(misses)]
