"""What the nodes that make a map share: its edge on TF, its latched topics and its files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import ExpectedError, ParameterError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.stream.timeline import REWIND
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.diagnostics import PENDING
from tracking_nodes.ros.latched_views import Draw, LatchedViews
from tracking_nodes.ros.slow_services import ServiceJob, SlowServices
from tracking_nodes.storage.discarded_maps import free_name

_TICK = 0.05


class MapNode(CapabilityNode):
    """Drawing, saving and loading run on threads, so the edge keeps its rate meanwhile."""

    VIEWS: ClassVar[Mapping[str, type[Reading]]]

    def __init__(self) -> None:
        super().__init__()
        self._stamp_sent: int | None = None
        self._views = LatchedViews(self, self.VIEWS, self.snapshot)
        self._files = SlowServices(self, {"save_map": self._save, "load_map": self.load})
        self.every(_TICK, self._keep_up)

    def edge(self) -> Edge | None:
        """From the map to odometry, if this node is to send it."""
        raise NotImplementedError

    def revision(self) -> int | None:
        """It changes with the map. None while there is nothing to show."""
        raise NotImplementedError

    def snapshot(self) -> Draw:
        raise NotImplementedError

    def current_map(self, path: Path) -> Any:
        """A copy for `write`. Raises ExpectedError if there is none to be saved as `path`."""
        raise NotImplementedError

    def discarded(self) -> DiscardedMaps[Any]:
        raise NotImplementedError

    def write(self, path: Path, one: Any) -> str:
        """Runs on a thread. Says what was saved."""
        raise NotImplementedError

    def load(self) -> ServiceJob:
        raise NotImplementedError

    def map_file(self) -> Path:
        if not (name := self.pipeline.values["map_file"]):
            raise ParameterError("map_file is empty; set it, or use `tracking-nodes map`")
        return Path(name).expanduser()

    def diagnostics(self) -> list[Diagnostic]:
        text = "the map from before the reset is kept; ~/save_map writes it beside map_file"
        kept = [Diagnostic(Level.OK, f"{PENDING}discarded", text)] if self.discarded().maps else []
        return super().diagnostics() + kept

    def log_start(self, loaded: str) -> None:
        """`loaded` tells what was read from `map_file`, if anything was."""
        if name := self.pipeline.values["map_file"]:
            new = f"{name} does not exist yet, so this is a new map; ~/save_map writes it"
            self.get_logger().info(loaded or new)

    def send_edge(self) -> None:
        """tf2 complains of a stamp that it already has. One far back begins a new pass."""
        edge, sent = self.edge(), self._stamp_sent
        if edge and (sent is None or not sent - REWIND < edge.stamp <= sent):
            self._stamp_sent = edge.stamp
            self.broadcast(edge)

    def destroy_node(self) -> None:
        try:
            self._files.close()
            self._views.close()
        finally:
            super().destroy_node()

    def _keep_up(self) -> None:
        self.send_edge()
        self._files.answer()
        self._views.update(self.revision())

    def _save(self) -> ServiceJob:
        """Discarded maps go first and to new names, since `map_file` may hold one of them."""
        path, discarded = self.map_file(), self.discarded()
        earlier = discarded.maps
        try:
            files = [(path, self.current_map(path))]
        except ExpectedError:
            if not earlier:
                raise
            files = []

        def write() -> list[str]:
            answers = [self.write(free_name(path), one) for one in earlier]
            return [self.write(*file) for file in files] + answers

        def finish(answers: list[str]) -> str:
            for one in earlier:
                discarded.release(one)
            return "; ".join(answers)

        return ServiceJob(write, finish)
