"""The `loop_closure` node."""

from functools import partial
from pathlib import Path
from typing import cast

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.stream.inputs import Bundle
from tracking_nodes.core.stream.timeline import REWIND
from tracking_nodes.core.visual_slam import map_display
from tracking_nodes.core.visual_slam.atlas import Atlas
from tracking_nodes.core.visual_slam.loop_closure import Localised, LoopClosure
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.latched_views import Draw, LatchedViews
from tracking_nodes.ros.slow_services import Errand, SlowServices
from tracking_nodes.storage.visual_map import load_at_start, read_map, write_map

_TICK = 0.05


class LoopClosureNode(CapabilityNode):
    CAPABILITY = LoopClosure

    def __init__(self) -> None:
        super().__init__()
        self._slam = cast(LoopClosure, self.pipeline.capability)
        load_at_start(self._slam)
        if name := self._slam.parameters.map_file:
            new = f"{name} does not exist yet, so this is a new map; ~/save_map writes it"
            atlas = self._slam.atlas
            self.get_logger().info(_told("loaded", name, atlas) if atlas.places else new)
        self._stamp_sent: int | None = None
        self._views = LatchedViews(self, map_display.KINDS, self._snapshot)
        self._files = SlowServices(self, {"save_map": self._save, "load_map": self._load})
        self.every(_TICK, self._keep_up)

    def publish(self, bundle: Bundle, result: Localised) -> None:
        self._send_edge()

    def destroy_node(self) -> None:
        try:
            self._files.close()
            self._views.close()
        finally:
            super().destroy_node()

    def _keep_up(self) -> None:
        self._send_edge()
        self._files.answer()
        self._views.update(self._slam.revision)

    def _send_edge(self) -> None:
        """tf2 complains of a stamp that it already has. One far back begins a new pass."""
        edge, sent = self._slam.edge(), self._stamp_sent
        if edge and (sent is None or not sent - REWIND < edge.stamp <= sent):
            self._stamp_sent = edge.stamp
            self.broadcast(edge)

    def _snapshot(self) -> Draw:
        # Stamp 0 is "the latest" to RViz, which has no TF as old as a latched message may be.
        frame = self._slam.parameters.map_frame
        return partial(map_display.displays, self._slam.atlas.copy(), frame, 0)

    def _save(self) -> Errand:
        if self._slam.parameters.localise:
            raise ParameterError("localise leaves the map as it is; start without it to save one")
        path, atlas = self._map_file(), self._slam.atlas.copy()
        return Errand(partial(write_map, path, atlas), lambda _: _told("saved", path, atlas))

    def _load(self) -> Errand:
        path = self._map_file()

        def adopt(atlas: Atlas) -> str:
            self._slam.load(atlas)
            return _told("loaded", path, atlas)

        return Errand(partial(read_map, path), adopt)

    def _map_file(self) -> Path:
        if not (name := self._slam.parameters.map_file):
            raise ParameterError("map_file is empty; set it, or use `tracking-nodes map`")
        return Path(name)


def _told(done: str, file: Path | str, atlas: Atlas) -> str:
    return f"{done} {file}: {len(atlas.places)} places"
