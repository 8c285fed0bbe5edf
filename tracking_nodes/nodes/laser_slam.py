"""The `laser_slam` node."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar, cast

from tracking_nodes.core.errors import EMPTY_MAP, FileError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.laser_slam import MAP, POSE, LaserEstimate, LaserSlam
from tracking_nodes.core.laser_slam.mapper import Painter
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Grid, PoseEstimate, Reading
from tracking_nodes.ros.latched_views import Draw
from tracking_nodes.ros.map_node import MapNode
from tracking_nodes.ros.outputs import Output
from tracking_nodes.ros.slow_services import ServiceJob
from tracking_nodes.storage.occupancy_map import (
    description_of,
    load_at_start,
    read_grid_file,
    write_grid,
)


class LaserSlamNode(MapNode):
    CAPABILITY = LaserSlam
    VIEWS: ClassVar[Mapping[str, type[Reading]]] = {MAP: Grid}

    def __init__(self) -> None:
        super().__init__()
        self._slam = cast(LaserSlam, self.pipeline.capability)
        self._poses = Output(self, POSE, PoseEstimate)
        self._loaded_from = [path.resolve() for path in load_at_start(self._slam)[:1]]
        grid = self._slam.loaded
        self.log_start(_told("loaded", self._loaded_from[0], grid) if grid else "")

    def publish(self, inputs: SyncedInputs, result: LaserEstimate) -> None:
        if result.odometry:
            self.broadcast(result.odometry)
        self.send_edge()
        if result.pose:
            self._poses.publish(result.pose)

    def edge(self) -> Edge | None:
        return self._slam.edge()

    def revision(self) -> int | None:
        return self._slam.revision

    def snapshot(self) -> Draw:
        paint = self._slam.painter()
        return lambda: {MAP: paint()}

    def map_file(self) -> Path:
        return description_of(super().map_file())

    def current_map(self, path: Path) -> Painter:
        if path.resolve() in self._loaded_from:
            raise FileError(f"localising leaves {path} as it is; for a new map, start without it")
        if self._slam.revision is None:
            raise FileError(EMPTY_MAP)
        return self._slam.painter()

    def discarded(self) -> DiscardedMaps[Painter]:
        return self._slam.discarded

    def write(self, path: Path, one: Painter) -> str:
        return _told("saved", write_grid(path, grid := one()), grid)

    def load(self) -> ServiceJob:
        path = self.map_file()

        def adopt(grid: Grid) -> str:
            self._slam.load(grid)
            self._loaded_from = [path.resolve()]
            return _told("loaded", path, grid)

        return ServiceJob(partial(read_grid_file, path), adopt)


def _told(done: str, file: Path, grid: Grid) -> str:
    height, width = grid.cells.shape
    return f"{done} {file}: {width} x {height} cells of {grid.resolution:g} m"
