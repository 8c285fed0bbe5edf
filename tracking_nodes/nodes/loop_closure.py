"""The `loop_closure` node."""

from functools import partial
from pathlib import Path
from typing import cast

from tracking_nodes.core.errors import EMPTY_MAP, FileError, ParameterError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.loop_closure import map_display
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.loop_closure import Localised, LoopClosure
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.ros.latched_views import Draw
from tracking_nodes.ros.map_node import MapNode
from tracking_nodes.ros.slow_services import ServiceJob
from tracking_nodes.storage.visual_map import load_at_start, read_map, write_map


class LoopClosureNode(MapNode):
    CAPABILITY = LoopClosure
    VIEWS = map_display.KINDS

    def __init__(self) -> None:
        super().__init__()
        self._slam = cast(LoopClosure, self.pipeline.capability)
        load_at_start(self._slam)
        name, global_map = self._slam.parameters.map_file, self._slam.global_map
        self.log_start(_told("loaded", name, global_map) if global_map.keyframes else "")

    def publish(self, inputs: SyncedInputs, result: Localised) -> None:
        self.send_edge()

    def edge(self) -> Edge | None:
        return self._slam.edge()

    def revision(self) -> int:
        return self._slam.revision

    def snapshot(self) -> Draw:
        # Stamp 0 is "the latest" to RViz, which has no TF as old as a latched message may be.
        frame = self._slam.parameters.map_frame
        return partial(map_display.displays, self._slam.global_map.copy(), frame, 0)

    def current_map(self, path: Path) -> GlobalMap:
        if self._slam.parameters.localise:
            raise ParameterError("localise leaves the map as it is; start without it to save one")
        if not self._slam.global_map.keyframes:
            raise FileError(EMPTY_MAP)
        return self._slam.global_map.copy()

    def discarded(self) -> DiscardedMaps[GlobalMap]:
        return self._slam.discarded

    def write(self, path: Path, one: GlobalMap) -> str:
        write_map(path, one)
        return _told("saved", path, one)

    def load(self) -> ServiceJob:
        path = self.map_file()

        def adopt(global_map: GlobalMap) -> str:
            self._slam.load(global_map)
            return _told("loaded", path, global_map)

        return ServiceJob(partial(read_map, path), adopt)


def _told(done: str, file: Path | str, global_map: GlobalMap) -> str:
    return f"{done} {file}: {len(global_map.keyframes)} places"
