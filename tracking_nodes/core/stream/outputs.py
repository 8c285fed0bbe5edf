"""How a capability states its outputs. Nodes, bags, other nodes and reports all subscribe here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Image, Reading, Transforms

Result = TypeVar("Result")

TF = "tf"
FOR_DISPLAY = 2
"""The queue depth of an output that only a viewer wants, where the newest message is enough."""


@dataclass(frozen=True, eq=False)
class Step(Generic[Result]):
    """One call of a capability. Its outputs must be asked for before the next call."""

    capability: Any
    inputs: SyncedInputs
    result: Result
    flushed: bool = False
    """Whether it only gives out what was held back, and so had no inputs."""
    _made: dict[str, tuple[Reading, ...]] = field(default_factory=dict)

    def output(self, spec: "Output[Result]") -> tuple[Reading, ...]:
        """Its readings in this step. They are made once, however many subscribers ask."""
        if spec.topic not in self._made:
            made = spec.make(self)
            self._made[spec.topic] = (made,) if isinstance(made, Reading) else tuple(made or ())
        return self._made[spec.topic]

    def pixels(self, spec: "Output[Result]") -> Array:
        """Of an output that gives one image."""
        (image,) = self.output(spec)
        assert isinstance(image, Image)
        return image.pixels


@dataclass(frozen=True)
class Output(Generic[Result]):
    topic: str
    kind: type[Reading]
    make: Callable[[Step[Result]], Reading | Iterable[Reading] | None]
    """Called only if someone wants the output."""
    help: str = ""
    """For the docs' topic table."""
    depth: int = 100
    """Of the publisher's queue. Every output is reliable."""
    latched: bool = False
    estimates_pose: bool = False
    """Whether it says where the robot is. Such a capability never gets a data set's true poses."""
    spare_topic: str = ""
    """The topic that it gives way to in replay, where another node publishes `topic` too."""


def tf_output(
    edges: Callable[[Step[Result]], Iterable[Edge | None]], help: str, estimates_pose: bool = False
) -> Output[Result]:
    """Moving edges on /tf. The capability needs `USES_TF`."""

    def make(step: Step[Result]) -> Transforms | None:
        found = tuple(filter(None, edges(step)))
        return Transforms(found[0].stamp, "", found) if found else None

    return Output(TF, Transforms, make, help, estimates_pose=estimates_pose)
