"""What the capabilities that make a map share: its file, its latched topics and its TF edge."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.files import File
from tracking_nodes.core.stream.outputs import Output, Result
from tracking_nodes.core.stream.readings import Reading

Map = TypeVar("Map")

Draw = Callable[[str], Reading]
"""Makes the reading of a latched topic."""


def map_output(topic: str, kind: type[Reading], help: str) -> Output[Any]:
    """A latched view of the whole map. It follows the map's revision, not the steps."""
    return Output(topic, kind, lambda step: step.capability.views()(topic), help, latched=True)


class MapCapability(Capability[Result], Generic[Result, Map]):
    """Its parameters include `map_file` and `localise`."""

    MAP_FORMAT: ClassVar[str]
    """The module of `storage` that reads and writes its maps."""
    USES_TF = True

    def __init__(self, parameters: Any) -> None:
        super().__init__(parameters)
        self.discarded: DiscardedMaps[Map] = DiscardedMaps()

    def files(self) -> list[File]:
        """A file that does not exist yet is one to be made, unless the robot is to localise."""
        name, localise = self.parameters.map_file, self.parameters.localise
        if localise and not name:
            raise ParameterError("localise needs a map; set map_file")
        return [File(self.MAP_FORMAT, name, self.load, optional=not localise)] if name else []

    @property
    @abstractmethod
    def revision(self) -> int | None:
        """Changes whenever the map does. None while there is nothing to show."""

    @property
    @abstractmethod
    def localising(self) -> bool:
        """Whether it leaves a loaded map as it is."""

    @abstractmethod
    def load(self, content: Any) -> None:
        """Replaces the map by a file's. A reset returns to that one."""

    @abstractmethod
    def current_map(self) -> Map:
        """A copy to be saved. Raises ExpectedError if there is none."""

    @abstractmethod
    def views(self, frozen: bool = False) -> Draw:
        """With `frozen`, it can be called later and on another thread."""

    @abstractmethod
    def edge(self) -> Edge | None:
        """From the map to odometry, if this node is to send it."""


def final_views(capability: Capability[Any]) -> dict[str, Reading]:
    """By topic, what a capability's latched outputs show now."""
    if not isinstance(capability, MapCapability):
        return {}
    draw = capability.views()
    return {one.topic: draw(one.topic) for one in capability.OUTPUTS if one.latched}
