"""The multi-object tracker's result files and its part of the report."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.multi_tracking import topics
from tracking_nodes.core.multi_tracking.multi_tracker import MultiTracker
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import as_text

_TABLE, _MOT = "tracks.csv", "tracks_mot.txt"


class MultiTrackerResults(Results):
    FILES = (_TABLE, _MOT)

    def __init__(self, folder: Path, capability: MultiTracker) -> None:
        super().__init__(folder, capability)
        self._csv = self.table(_TABLE, ("stamp", "id", "label", "x", "y", "w", "h", "score"))
        self._mot = self.table(_MOT, ())
        self._frames = FrameSampler()
        self._count = self._first = self._most = 0
        self._spans: list[list[float]] = []
        """An id, and the seconds from which and to which it was published without a gap."""
        self._open: dict[str, list[float]] = {}

    @classmethod
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        if topics.DETECTIONS.name not in connected:
            raise ParameterError(
                "multi_tracker has no detections; add detector to --nodes, or name their topic "
                "with -r detections:=TOPIC"
            )

    def add(self, step: Step[Boxes | None]) -> None:
        if (tracks := step.result) is None:
            return
        self._first = self._first if self._count else tracks.stamp
        self._count += 1
        self._most = max(self._most, len(tracks.detections))
        stamp, seconds = seconds_text(tracks.stamp), (tracks.stamp - self._first) / SECOND
        for one in tracks.detections:
            numbers = [f"{value:.3f}" for value in (*one.box, one.score)]
            self._csv.write(stamp, one.id, as_text(one.label), *numbers)
            self._mot.write(str(self._count), one.id, *numbers, "-1", "-1", "-1")
            if one.id not in self._open:
                self._open[one.id] = [int(one.id), seconds, seconds]
                self._spans.append(self._open[one.id])
            self._open[one.id][2] = seconds
        self._open = {one.id: self._open[one.id] for one in tracks.detections}
        if not tracks.detections:
            self._csv.write(stamp, *[""] * 7)
        if step.inputs.get(topics.IMAGE):
            self._frames.offer(f"{seconds:.2f} s", partial(step.pixels, topics.OVERLAY))

    def section(self) -> Section:
        figures = {
            "Frames": self._count,
            "Identities": len({span[0] for span in self._spans}),
            "Most at once": self._most,
        }
        plots = [self._plot()] if self._spans else []
        return Section("multi_tracker", {"Tracks": figures}, plots, self._frames.pictures())

    def _plot(self) -> Picture:
        figure = Figure(figsize=(11, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.hlines(*zip(*self._spans, strict=True), linewidth=3)
        axes.set(xlabel="seconds", ylabel="id")
        axes.grid(alpha=0.3)
        return plot("When each track was published.", figure)
