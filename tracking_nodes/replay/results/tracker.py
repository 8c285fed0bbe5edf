"""The tracker's result file and its part of the report."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.tracking import topics
from tracking_nodes.core.tracking.overlay import COLOURS
from tracking_nodes.core.tracking.parameters import State
from tracking_nodes.core.tracking.result import Tracked
from tracking_nodes.core.tracking.track import TrackedTarget
from tracking_nodes.core.tracking.tracker import Tracker
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plain, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import as_text

_IDLE = "idle"
_PLOTTED = 8


class TrackerResults(Results):
    FILES = ("target.csv",)

    def __init__(self, folder: Path, capability: Tracker) -> None:
        super().__init__(folder, capability)
        columns = ("stamp", "id", "x", "y", "w", "h", "score", "state")
        self._csv = self.table("target.csv", columns)
        self._frames = FrameSampler()
        self.stamps: list[int] = []
        self._firsts: list[TrackedTarget | None] = []
        self._targets: defaultdict[str, list[tuple[float, ...]]] = defaultdict(list)
        """By id: seconds, box, score, match and the state's number."""
        self._states: Counter[str] = Counter()

    @classmethod
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        if not values["initial_box"] and not {"start", "detections"} & set(connected):
            raise ParameterError(
                'the tracker has nothing to follow; give -p "tracker.initial_box:=[x,y,w,h]", '
                "or -r detections:=TOPIC if the source holds boxes"
            )

    @property
    def boxes(self) -> Array:
        """The first target's x, y, w, h for each of `stamps`; NaN while there is none."""
        return np.array([one.box if one else (np.nan,) * 4 for one in self._firsts]).reshape(-1, 4)

    @property
    def scores(self) -> Array:
        return np.array([one.score if one else 0.0 for one in self._firsts])

    @property
    def lost(self) -> Array:
        return np.array([not one or one.state is State.LOST for one in self._firsts])

    def add(self, step: Step[Tracked]) -> None:
        tracked = step.result
        stamp = seconds_text(tracked.stamp)
        self.stamps.append(tracked.stamp)
        seconds = (tracked.stamp - self.stamps[0]) / SECOND
        for target in tracked.targets:
            numbers = (f"{value:.3f}" for value in (*target.box, target.score))
            self._csv.write(stamp, as_text(target.id), *numbers, target.state.value)
            state = list(State).index(target.state)
            self._targets[target.id].append(
                (seconds, *target.box, target.score, target.match, state)
            )
        if not tracked.targets:
            self._csv.write(stamp, *[""] * 6, _IDLE)
        self._firsts.append(next(iter(tracked.targets), None))
        self._states.update([target.state.value for target in tracked.targets] or [_IDLE])

        time = seconds_text(tracked.stamp - self.stamps[0], 2)
        self._frames.offer(
            f"Frame {len(self.stamps)}, {time} s", partial(step.pixels, topics.OVERLAY)
        )

    def section(self) -> Section:
        states = dict(self._states.most_common())
        plots = [self._plot()] if self._targets else []
        return Section("tracker", {"Frames by state": states}, plots, self._frames.pictures())

    def _plot(self) -> Picture:
        """Of the targets that were followed for longest."""
        longest = sorted(self._targets, key=lambda name: -len(self._targets[name]))[:_PLOTTED]
        names = [name for name in self._targets if name in longest]
        figure = Figure(figsize=(11, 4.8 + 0.25 * len(names)), layout="constrained")
        heights = (3, 2, 0.1 + 0.3 * len(names))
        place, sureness, strips = figure.subplots(3, sharex=True, height_ratios=heights)
        for row, name in enumerate(names):
            time, x, y, w, h, score, match, states = np.array(self._targets[name]).T
            lines = {"centre x": x + w / 2, "centre y": y + h / 2}
            lines |= {"width": w, "height": h} if len(names) == 1 else {}
            for index, (label, values) in enumerate(lines.items()):
                style = f"C{index}{'-' if index < 2 else '--'}"
                place.plot(time, values, style, label=None if row else label)
                if len(names) > 1:
                    place.annotate(plain(name), (time[0], values[0]), fontsize=8, va="bottom")
            sureness.plot(time, match, color="0.6", linewidth=0.6, label=None if row else "match")
            for index, state in enumerate(State):
                colour, shown = np.divide(COLOURS[state][::-1], 255), states == index
                label = "" if row else state.value
                sureness.plot(time[shown], score[shown], ".", color=colour, label=label)
                strips.plot(time[shown], np.full(shown.sum(), row), "|", color=colour, mew=2, ms=11)
        place.set_ylabel("pixels")
        sureness.set(ylabel="score", ylim=(-0.05, 1.05))
        strips.set(xlabel="seconds", ylabel="id", ylim=(len(names) - 0.4, -0.6))
        strips.set_yticks(range(len(names)), list(map(plain, names)))
        for axes in (place, sureness):
            axes.grid(alpha=0.3)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        which = (
            f"The {_PLOTTED} longest tracks'" if len(self._targets) > _PLOTTED else "Each target's"
        )
        return plot(f"{which} box, score and state over time.", figure)
