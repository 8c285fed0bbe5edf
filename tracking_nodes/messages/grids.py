"""nav_msgs/OccupancyGrid."""

from typing import Any

import numpy as np

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.messages.fields import Message, header_fields, read_header, time_fields
from tracking_nodes.messages.poses import pose_fields, read_pose

GRID_TYPE = "nav_msgs/msg/OccupancyGrid"


def read_grid(message: Any) -> Grid:
    info, cells = message.info, np.asarray(message.data, np.int8)
    if cells.size != info.width * info.height:
        raise DataError(f"the map has {cells.size} cells, not {info.width}x{info.height}")
    cells = cells.reshape(info.height, info.width)
    return Grid(*read_header(message), cells, info.resolution, read_pose(info.origin))


def grid_message(grid: Grid) -> Message:
    height, width = grid.cells.shape
    info = {
        "map_load_time": time_fields(grid.stamp),
        "resolution": grid.resolution,
        "width": width,
        "height": height,
        "origin": pose_fields(grid.origin),
    }
    fields = {"header": header_fields(grid), "info": info, "data": grid.cells.ravel()}
    return Message(GRID_TYPE, fields)
