"""How a capability states its inputs, and the parameters that every input has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stream.readings import Reading


class Role(Enum):
    TRIGGER = auto()
    """Each reading starts one step. A capability has exactly one."""
    MATCHED = auto()
    """The reading nearest in stamp to the trigger's."""
    LATEST = auto()
    """The last reading received, whatever its stamp. It survives a rewind."""
    EVENTS = auto()
    """Every reading, once, at the first step that is not older than it."""


@dataclass(frozen=True)
class Input:
    name: str
    topic: str
    kind: type[Reading]
    role: Role
    required: bool = True


@dataclass(frozen=True)
class Bundle:
    """All that one step of a capability gets."""

    trigger: Any
    readings: Mapping[str, Any] = field(default_factory=dict)
    """By input name: a reading, or a tuple of them for events. An absent input has no entry."""
    transforms: Mapping[tuple[str, str], Pose] = field(default_factory=dict)
    """`target_from_source` at the trigger's stamp, by (target, source)."""


@dataclass(frozen=True)
class InputParameters(Parameters):
    reliability: str = parameter(
        "auto",
        "`auto` is reliable unless a publisher is best effort.",
        choices=("auto", "reliable", "best_effort"),
        live=True,
    )
    offset: float = parameter(
        0.0,
        "Added to this input's stamps, for a sensor on another clock.",
        unit="s",
        limits=(-3e9, 3e9),
        live=True,
    )


@dataclass(frozen=True)
class WaitParameters(Parameters):
    """Only for capabilities that match inputs or look up transforms."""

    match_tolerance: float = parameter(
        0.02,
        "The largest difference between stamps that are matched.",
        unit="s",
        limits=(0, 10),
        live=True,
    )
    max_wait: float = parameter(
        0.5,
        "How long a reading is held for its partners and transforms, by the data's own stamps.",
        unit="s",
        limits=(0, 10),
        live=True,
    )
