"""Hands' paths and their gestures, for the report."""

import math
from array import array
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.hand import Gestured
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.replay.report import Picture, plot

_MOST_PANELS, _COLUMNS = 18, 6
_MOST_LABELS = 40
_LEAD_IN = 2.5
"""Seconds of path that are drawn before a gesture."""


class HandPaths:
    def __init__(self) -> None:
        self._start: int | None = None
        self._paths: dict[str, array[Any]] = defaultdict(partial(array, "d"))
        """By hand: time, right and up, with NaN where it is hidden or has left the wall."""
        self._on_wall: set[str] = set()
        self._events: list[tuple[float, str, str]] = []

    def seconds(self, stamp: int) -> float:
        self._start = stamp if self._start is None else self._start
        return (stamp - self._start) / SECOND

    def add(self, result: Gestured) -> None:
        time = self.seconds(result.stamp)
        for hand in result.present if result.published else ():
            if hand.state == labels.TOUCHING:
                self._on_wall.add(hand.id)
            shown = hand.state == (labels.TOUCHING if hand.id in self._on_wall else labels.SEEN)
            self._paths[hand.id].extend((time, *(hand.place if shown else (math.nan,) * 2)))
        self._events += [(time, event.hand.id, event.name) for event in result.events]

    def plots(self) -> list[Picture]:
        found = [self._over_time()] if self._paths else []
        return [*found, self._panels()] if self._events else found

    def _path(self, hand: str) -> Array:
        return np.array(self._paths[hand]).reshape(-1, 3)

    def _over_time(self) -> Picture:
        figure = Figure(figsize=(11, 4.8), layout="constrained")
        right, up = figure.subplots(2, sharex=True)
        unit = "m" if self._on_wall else "px"
        for hand in sorted(self._on_wall or self._paths, key=int):
            time, x, y = self._path(hand).T
            for axes, values in ((right, x), (up, y)):
                axes.plot(time, values, color=f"C{int(hand) % 10}")
        for when, hand, name in self._events[:_MOST_LABELS]:
            colour = f"C{int(hand) % 10}"
            for axes in (right, up):
                axes.axvline(when, color=colour, linestyle=":", linewidth=1)
            place = right.get_xaxis_transform()
            right.text(when, 1.02, name, color=colour, size=8, rotation=40, transform=place)
        right.set_ylabel(f"right ({unit})")
        up.set(xlabel="seconds", ylabel=f"up ({unit})")
        return plot("Each hand's place as its user sees it, and the gestures.", figure)

    def _panels(self) -> Picture:
        events = self._events[:_MOST_PANELS]
        rows = math.ceil(len(events) / _COLUMNS)
        figure = Figure(figsize=(11, 2 * rows), layout="constrained")
        for index, (when, hand, name) in enumerate(events, 1):
            path = self._path(hand)
            path = path[(path[:, 0] <= when) & (path[:, 0] > when - _LEAD_IN)]
            (shown,) = np.nonzero(np.isfinite(path[:, 1]))
            if hand in self._on_wall:
                shown = np.split(shown, np.nonzero(np.diff(shown) > 1)[0] + 1)[-1]
            _, x, y = path[shown].T
            axes = figure.add_subplot(rows, _COLUMNS, index, xticks=[], yticks=[])
            axes.plot(x, y, "-o", markevery=[0] if len(x) else None, color=f"C{int(hand) % 10}")
            axes.set_aspect("equal", "datalim")
            axes.set_title(f"{name}, {when:.1f} s", size=9)
        first = (
            f"the first {_MOST_PANELS} gestures"
            if len(self._events) > len(events)
            else "each gesture"
        )
        return plot(f"The path that led to {first}, from its dot.", figure)
