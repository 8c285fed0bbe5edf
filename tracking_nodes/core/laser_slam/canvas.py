"""Draws a graph's scans into an occupancy grid, the newest last."""

import threading
from dataclasses import replace
from operator import is_

import numpy as np

from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.picture import OCCUPIED, cells_at
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid


class GridCanvas:
    """Adds the new scans to what it drew last, unless that has moved or changed since."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._drawn: tuple[FloorGraph, Grids] | None = None

    def paint(self, graph: FloorGraph) -> Grid:
        """`graph` is a copy that nothing changes."""
        backdrop = graph.backdrop
        map_from_grid = Planar.of(backdrop.origin) if backdrop else Planar()
        with self._lock:
            if self._drawn and _continues(graph, self._drawn[0]):
                done, grids = len(self._drawn[0].views), self._drawn[1]
            else:
                done, grids = 0, Grids(graph.resolution)
                if backdrop:
                    grids.paste(backdrop.cells)
            for view in graph.views[done:]:
                grids.insert(view.oriented_scan, map_from_grid.to(view.map_from_base(graph.poses)))
            self._drawn, grid = (graph, grids), grids.picture()
        if backdrop:
            grid = replace(grid, origin=(map_from_grid @ Planar.of(grid.origin)).spatial)
            grid.cells[cells_at(grid, graph.painted)[0]] = OCCUPIED
        return grid


def _continues(graph: FloorGraph, earlier: FloorGraph) -> bool:
    return (
        len(graph.views) >= len(earlier.views)
        and np.array_equal(graph.poses[: len(earlier.poses)], earlier.poses)
        and all(map(is_, graph.views, earlier.views))
    )
