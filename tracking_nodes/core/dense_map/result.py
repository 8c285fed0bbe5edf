"""What `dense_map` says about one reading, and the map as it is saved."""

from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stream.readings import Grid

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
"""The cell values of nav_msgs/OccupancyGrid."""


@dataclass(frozen=True)
class Integration:
    stamp: int
    mapped: bool
    """False for a reading that was passed over, such as one within `period` of the last."""


class SavedMap(NamedTuple):
    """The grid and the voxels are in a level frame, which for a robot is the map's own."""

    grid: Grid
    voxels: Array
    map_from_level: Array
