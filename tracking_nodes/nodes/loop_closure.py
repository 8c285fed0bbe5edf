"""The `loop_closure` node."""

from functools import partial
from pathlib import Path
from typing import cast

from tracking_nodes.core.errors import EMPTY_MAP, FileError, ParameterError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.inputs import Bundle
from tracking_nodes.core.visual_slam import map_display
from tracking_nodes.core.visual_slam.atlas import Atlas
from tracking_nodes.core.visual_slam.loop_closure import Localised, LoopClosure
from tracking_nodes.ros.latched_views import Draw
from tracking_nodes.ros.map_node import MapNode
from tracking_nodes.ros.slow_services import Errand
from tracking_nodes.storage.visual_map import load_at_start, read_map, write_map


class LoopClosureNode(MapNode):
    CAPABILITY = LoopClosure
    VIEWS = map_display.KINDS

    def __init__(self) -> None:
        super().__init__()
        self._slam = cast(LoopClosure, self.pipeline.capability)
        load_at_start(self._slam)
        name, atlas = self._slam.parameters.map_file, self._slam.atlas
        self.log_start(_told("loaded", name, atlas) if atlas.places else "")

    def publish(self, bundle: Bundle, result: Localised) -> None:
        self.send_edge()

    def edge(self) -> Edge | None:
        return self._slam.edge()

    def revision(self) -> int:
        return self._slam.revision

    def snapshot(self) -> Draw:
        # Stamp 0 is "the latest" to RViz, which has no TF as old as a latched message may be.
        frame = self._slam.parameters.map_frame
        return partial(map_display.displays, self._slam.atlas.copy(), frame, 0)

    def current_map(self, path: Path) -> Atlas:
        if self._slam.parameters.localise:
            raise ParameterError("localise leaves the map as it is; start without it to save one")
        if not self._slam.atlas.places:
            raise FileError(EMPTY_MAP)
        return self._slam.atlas.copy()

    def discarded(self) -> DiscardedMaps[Atlas]:
        return self._slam.discarded

    def write(self, path: Path, one: Atlas) -> str:
        write_map(path, one)
        return _told("saved", path, one)

    def load(self) -> Errand:
        path = self.map_file()

        def adopt(atlas: Atlas) -> str:
            self._slam.load(atlas)
            return _told("loaded", path, atlas)

        return Errand(partial(read_map, path), adopt)


def _told(done: str, file: Path | str, atlas: Atlas) -> str:
    return f"{done} {file}: {len(atlas.places)} places"
