"""A frame's poses over time."""

from typing import NamedTuple

from tracking_nodes.core.arrays import Array


class Trajectory(NamedTuple):
    stamps: Array
    """int64, ascending."""
    poses: Array
    """(n, 4, 4)"""
