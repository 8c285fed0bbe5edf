"""What gestures are to do: the user's table, and which of its rows are due."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tracking_nodes.core.gesture import labels
from tracking_nodes.core.stamps import nanoseconds

BINDABLE = (
    *labels.GESTURES,
    labels.WAVE,
    *labels.POSES,
    *(f"{labels.POINT}_{direction}" for direction in labels.DIRECTIONS),
)


@dataclass(frozen=True, eq=False)
class Binding:
    """It has either a `service` or a `topic`."""

    gesture: str
    service: str = ""
    """Of type std_srvs/Trigger."""
    topic: str = ""
    type: str = ""
    message: Mapping[str, Any] = field(default_factory=dict)
    cooldown: float = 1.0
    """Seconds after it has acted in which it does not act again."""


class Bindings:
    def __init__(self, table: Sequence[Binding] = ()) -> None:
        self.table = tuple(table)
        self._acted: dict[Binding, int] = {}

    def due(self, gestures: Iterable[str], stamp: int) -> tuple[Binding, ...]:
        """Cool-downs run on the data's stamps, so a recording acts as the robot did."""
        names = set(gestures)
        found = tuple(
            one
            for one in self.table
            if one.gesture in names
            and not 0 <= stamp - self._acted.get(one, stamp + 1) < nanoseconds(one.cooldown)
        )
        self._acted |= dict.fromkeys(found, stamp)
        return found
