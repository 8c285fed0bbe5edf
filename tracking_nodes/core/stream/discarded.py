"""Maps that a reset, a rewind or a load would otherwise lose before they were saved."""

from collections.abc import Callable
from typing import Generic, TypeVar

Map = TypeVar("Map")

MOST_KEPT = 3
"""A bag that loops discards a map in every pass, so only the largest few can stay."""
_LEAST_SIZE = 2
"""Keyframes. A single one is only the view from where the robot stood."""


class DiscardedMaps(Generic[Map]):
    def __init__(self) -> None:
        self._kept: list[tuple[int, Map]] = []

    @property
    def maps(self) -> list[Map]:
        """Oldest first."""
        return [one for _, one in self._kept]

    def keep(self, size: int, snapshot: Callable[[], Map]) -> None:
        """`size` counts the keyframes that were added to the map."""
        if size >= _LEAST_SIZE:
            self._kept.append((size, snapshot()))
        if len(self._kept) > MOST_KEPT:
            sizes = [size for size, _ in self._kept]
            del self._kept[sizes.index(min(sizes))]

    def release(self, saved: Map) -> None:
        self._kept = [entry for entry in self._kept if entry[1] is not saved]
