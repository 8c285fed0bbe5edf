"""A map as it is saved and loaded."""

from typing import NamedTuple

from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.stream.readings import Grid


class LaserMap(NamedTuple):
    grid: Grid
    graph: FloorGraph | None = None
    """What `grid` was drawn from. A plain Nav2 map has none."""
    note: str = ""
    """What was made of a graph file that does not match its picture."""
    damage: str = ""
    """Why its graph file cannot be read. Localising does not need it."""
    unplaced: "LaserMap | None" = None
    """What a run that was to extend this map has mapped, without finding its place in it."""
