"""The tracker's result file and its part of the report."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Boxes, Image, Reading
from tracking_nodes.core.tracking.overlay import COLOURS, draw_targets
from tracking_nodes.core.tracking.tracker import State, Tracked, Tracker
from tracking_nodes.replay.csv_file import CsvFile, as_text
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plot
from tracking_nodes.replay.results import Results

_IDLE = "idle"


class TrackerResults(Results):
    CAPABILITY = Tracker
    FILES = ("target.csv",)
    OUTPUTS: ClassVar = {"tracker/target": Boxes, "tracker/image": Image}

    def __init__(self, folder: Path, capability: Tracker | None = None) -> None:
        columns = ("stamp", "id", "x", "y", "w", "h", "score", "state")
        self._csv = CsvFile(folder / "target.csv", columns)
        self._frames = FrameSampler()
        self.stamps: list[int] = []
        self._rows: list[tuple[float, ...]] = []
        self._states: list[str] = []

    @classmethod
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        if not values["initial_box"] and not {"start", "detections"} & set(connected):
            raise ParameterError(
                'the tracker has nothing to follow; give -p "tracker.initial_box:=[x,y,w,h]", '
                "or -r detections:=TOPIC if the source holds boxes"
            )

    @property
    def boxes(self) -> Array:
        """x, y, w, h for each of `stamps`; NaN while there is no target."""
        return np.array(self._rows).reshape(-1, 5)[:, :4]

    def add(self, step: Step) -> dict[str, Reading]:
        tracked: Tracked = step.result
        stamp = seconds_text(tracked.stamp)
        for target in tracked.targets:
            numbers = (f"{value:.3f}" for value in (*target.box, target.score))
            self._csv.write(stamp, as_text(target.id), *numbers, target.state.value)
        first = next(iter(tracked.targets), None)
        if first is None:
            self._csv.write(stamp, *[""] * 6, _IDLE)
        self.stamps.append(tracked.stamp)
        self._rows.append((*first.box, first.score) if first else (np.nan,) * 5)
        self._states.append(first.state.value if first else _IDLE)

        picture = draw_targets(step.bundle.trigger, tracked)
        time = seconds_text(tracked.stamp - self.stamps[0], 2)
        self._frames.offer(f"Frame {len(self.stamps)}, {time} s", picture.pixels)
        return {"tracker/target": tracked.boxes(), "tracker/image": picture}

    def section(self) -> Section:
        states = dict(Counter(self._states).most_common())
        plots = [self._plot()] if self._rows else []
        return Section("tracker", {"Frames by state": states}, plots, self._frames.pictures())

    def close(self) -> None:
        self._csv.close()

    def _plot(self) -> Picture:
        time = (np.array(self.stamps) - self.stamps[0]) / SECOND
        x, y, w, h, score = np.array(self._rows).T
        figure = Figure(figsize=(11, 4.6), layout="constrained")
        place, sureness = figure.subplots(2, sharex=True, height_ratios=(3, 2))
        for name, values in (("centre x", x + w / 2), ("centre y", y + h / 2)):
            place.plot(time, values, label=name)
        for name, values in (("width", w), ("height", h)):
            place.plot(time, values, "--", label=name)
        place.set_ylabel("pixels")
        for state in State:
            blue, green, red = np.divide(COLOURS[state], 255)
            shown = np.array(self._states) == state.value
            sureness.plot(
                time[shown], score[shown], ".", color=(red, green, blue), label=state.value
            )
        sureness.set(xlabel="seconds", ylabel="score", ylim=(-0.05, 1.05))
        for axes in (place, sureness):
            axes.grid(alpha=0.3)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        return plot("The target's box and score over time.", figure)
