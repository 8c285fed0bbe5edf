"""The node of a capability that makes a map: its edge on TF, its latched topics and its files."""

from functools import partial
from pathlib import Path
from typing import Any, cast

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import ExpectedError, FileError, ParameterError
from tracking_nodes.core.stream.map_capability import MapCapability
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.diagnostics import PENDING
from tracking_nodes.ros.latched_views import LatchedViews
from tracking_nodes.ros.slow_services import ServiceJob, SlowServices
from tracking_nodes.storage.discarded_maps import free_name
from tracking_nodes.storage.files import Loaded, file_format

_TICK = 0.05
"""Seconds between the map's edges on TF, at most."""


class MapNode(CapabilityNode):
    """Drawing, saving and loading run on threads, so the edge keeps its rate meanwhile."""

    def __init__(self) -> None:
        super().__init__()
        self._mapper = mapper = cast("MapCapability[Any, Any]", self.pipeline.capability)
        self._format = file_format(mapper.MAP_FORMAT)
        latched = (one for one in mapper.OUTPUTS if one.latched)
        self._views = LatchedViews(self, latched, partial(mapper.views, frozen=True))
        self._files = SlowServices(self, {"save_map": self._save, "load_map": self._load})
        self.every(_TICK, self._keep_up)

    def load_files(self) -> list[Loaded]:
        loaded, name = super().load_files(), self.pipeline.values["map_file"]
        self._loaded_from = loaded[0].paths[0].resolve() if loaded else None
        if name and not loaded:
            text = f"{name} does not exist yet, so this is a new map; ~/save_map writes it"
            self.get_logger().info(text)
        return loaded

    def diagnostics(self) -> list[Diagnostic]:
        text = "the map from before the reset is kept; ~/save_map writes it beside map_file"
        kept = Diagnostic(Level.OK, f"{PENDING}discarded", text)
        return super().diagnostics() + ([kept] if self._mapper.discarded.maps else [])

    def destroy_node(self) -> None:
        try:
            self._files.close()
            self._views.close()
        finally:
            super().destroy_node()

    def _keep_up(self) -> None:
        if edge := self._mapper.edge():
            self.broadcast(edge)
        self._files.answer()
        self._views.update(self._mapper.revision)

    def _map_file(self) -> Path:
        if not (name := self.pipeline.values["map_file"]):
            raise ParameterError("map_file is empty; set it, or use `tracking-nodes map`")
        return self._format.path(name)

    def _load(self) -> ServiceJob:
        path = self._map_file()

        def adopt(content: Any) -> str:
            self._mapper.load(content)
            self._loaded_from = path.resolve()
            return f"loaded {path}: {self._format.describe(content)}"

        return ServiceJob(partial(self._format.read, str(path)), adopt)

    def _save(self) -> ServiceJob:
        """Discarded maps go first and to new names, since `map_file` may hold one of them."""
        path, discarded = self._map_file(), self._mapper.discarded
        earlier = discarded.maps
        try:
            files = [(path, self._current_map(path))]
        except ExpectedError:
            if not earlier:
                raise
            files = []

        def write() -> list[str]:
            answers = [self._write(free_name(path), one) for one in earlier]
            return [self._write(*file) for file in files] + answers

        def finish(answers: list[str]) -> str:
            for one in earlier:
                discarded.release(one)
            return "; ".join(answers)

        return ServiceJob(write, finish)

    def _current_map(self, path: Path) -> Any:
        current = self._mapper.current_map()
        if self._mapper.localising and path.resolve() == self._loaded_from:
            raise FileError(f"localising leaves {path} as it is; for a new map, start without it")
        return current

    def _write(self, path: Path, one: Any) -> str:
        assert self._format.write
        return f"saved {path}: {self._format.write(path, one)}"
