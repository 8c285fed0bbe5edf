"""What a capability provides so that its steps become files, topics and a part of the report."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar

from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.replay.report import Section


class Results(ABC):
    CAPABILITY: ClassVar[type[Capability[Any]]]
    FILES: ClassVar[tuple[str, ...]]
    OUTPUTS: ClassVar[Mapping[str, type[Reading]]] = {}
    """The topics that `add` may return, such as `vo/odom`. They feed the replay's other nodes."""

    @abstractmethod
    def __init__(self, folder: Path, capability: Any) -> None: ...

    @classmethod  # noqa: B027
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        """Raises ParameterError if a replay with only these inputs could give nothing."""

    @abstractmethod
    def add(self, step: Step) -> dict[str, Reading]:
        """Stores a step, and returns what the live node would publish, by topic.

        Transforms on `tf` need not be in `OUTPUTS`. They reach the other nodes' trees.
        """

    def finish(self) -> None:  # noqa: B027
        """Called once, after the capability's `finish` and before `close` and `section`."""

    @abstractmethod
    def section(self) -> Section: ...

    @abstractmethod
    def close(self) -> None: ...
