"""What a capability provides so that its steps become files, topics and a part of the report."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.replay.report import Section

Published = Mapping[str, Reading | tuple[Reading, ...]]
"""By topic, one reading or several, in the order in which they are sent."""


def each_of(published: Published) -> Iterator[tuple[str, Reading]]:
    for topic, sent in published.items():
        for reading in sent if isinstance(sent, tuple) else (sent,):
            yield topic, reading


class Results(ABC):
    CAPABILITY: ClassVar[type[Capability[Any]]]
    FILES: ClassVar[tuple[str, ...]]
    OUTPUTS: ClassVar[Mapping[str, type[Reading]]] = {}
    """The topics that `add` may return, such as `vo/odom`. They feed the replay's other nodes."""
    LATCHED: ClassVar[tuple[str, ...]] = ()
    """Those of them that the live node latches."""

    @abstractmethod
    def __init__(self, folder: Path, capability: Any) -> None: ...

    @classmethod  # noqa: B027
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        """Raises ParameterError if a replay with only these inputs could give nothing."""

    @classmethod
    def files(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        """Those of `FILES` that a run with these parameters writes."""
        return cls.FILES

    @classmethod
    def prepare(cls, capability: Any) -> list[Path]:
        """Loads what it starts from. Returns the files that no result may replace."""
        return []

    @abstractmethod
    def add(self, step: Step) -> Published:
        """Stores a step, and returns what the live node would publish, by topic.

        Transforms on `tf` need not be in `OUTPUTS`. They reach the other nodes' trees.
        """

    def finish(self) -> None:  # noqa: B027
        """Called once, after the capability's `finish` and before `close` and `section`."""

    def last_outputs(self) -> Published:
        """What ends the bag, by topic. Asked for after `finish`."""
        return {}

    def notes(self) -> list[str]:
        """What a user should know about the files."""
        return []

    @abstractmethod
    def section(self) -> Section: ...

    @abstractmethod
    def close(self) -> None: ...
