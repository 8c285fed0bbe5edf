"""The result file of `touch` and its part of the report."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.touch.events import (
    CLICK,
    DRAG,
    KINDS,
    PRESS,
    RELEASE,
    TouchEvent,
    TouchFrame,
)
from tracking_nodes.core.touch.screen import Place, Screen
from tracking_nodes.core.touch.touch import Touch
from tracking_nodes.replay.report import Picture, Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import as_text

_MARKS = {
    PRESS: ("o", 6, "tab:green"),
    DRAG: ("D", 7, "tab:orange"),
    RELEASE: ("x", 7, "tab:red"),
    CLICK: ("o", 15, "tab:purple"),
}
_MOST_NUMBERED = 60


class TouchResults(Results):
    capability: Touch
    FILES = ("touches.csv",)

    def __init__(self, folder: Path, capability: Touch) -> None:
        super().__init__(folder, capability)
        self._csv = self.table("touches.csv", ("stamp", "id", "event", "x", "y", "hand"))
        self.events: list[tuple[int, TouchEvent]] = []
        """Each with its stamp."""

    def add(self, step: Step[tuple[TouchFrame, ...]]) -> None:
        for moment in step.result:
            for event in moment.events:
                place = (f"{value:.5f}" for value in event.place)
                stamp = seconds_text(moment.stamp)
                self._csv.write(stamp, str(event.touch), event.kind, *place, as_text(event.hand))
                self.events.append((moment.stamp, event))

    def notes(self) -> list[str]:
        given = self.capability.parameters
        return ["replay drives neither TUIO nor the mouse"] if given.tuio or given.mouse else []

    def section(self) -> Section:
        counts = Counter(event.kind for _, event in self.events)
        screen = self.capability.screen
        plots = [self._plot(screen)] if screen and self.events else []
        return Section("touch", {"Events": {kind: counts[kind] for kind in KINDS}}, plots)

    def _plot(self, screen: Screen) -> Picture:
        paths: dict[int, list[Place]] = {}
        for _, event in self.events:
            if event.kind != CLICK:
                paths.setdefault(event.touch, []).append(event.place)
        width, height = screen.size
        figure = Figure(figsize=(11, min(9.3 * height / width + 0.7, 9)), layout="constrained")
        axes = figure.subplots()
        axes.fill([0, 1, 1, 0], [0, 0, 1, 1], facecolor="0.96", edgecolor="0.4")
        axes.add_collection(LineCollection(list(paths.values()), linewidths=1.2, label="path"))
        for kind, (marker, size, colour) in _MARKS.items():
            places = [event.place for _, event in self.events if event.kind == kind]
            x, y = np.reshape(places, (-1, 2)).T
            axes.plot(x, y, marker, markersize=size, color=colour, fillstyle="none", label=kind)
        if len(paths) <= _MOST_NUMBERED:
            for touch, path in paths.items():
                axes.annotate(str(touch), path[0], xytext=(8, 6), textcoords="offset points")
        axes.set(xlim=(-0.04, 1.04), ylim=(1.05, -0.05), xlabel="x", ylabel="y")
        axes.set_aspect(height / width)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, labelspacing=1)
        return plot(f"Each touch's path and events on the screen, which is {screen}.", figure)
