"""Fusion's result file and its part of the report."""

from collections import Counter
from functools import partial
from pathlib import Path

from tracking_nodes.core.fusion import topics
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import (
    Odometry,
)
from tracking_nodes.replay.report import FrameSampler, Section
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import as_text
from tracking_nodes.replay.results.fusion_plots import History, from_above

OBJECTS_FILE = "objects.csv"
_COLUMNS = "stamp,id,label,x,y,z,length,width,height,yaw,vx,vy,score"


class FusionResults(Results):
    FILES = (OBJECTS_FILE,)

    def __init__(self, folder: Path, capability: Fusion) -> None:
        super().__init__(folder, capability)
        self._csv = self.table(OBJECTS_FILE, _COLUMNS.split(","))
        self._overlays, self._plans = FrameSampler(6), FrameSampler(6)
        self._first: int | None = None
        self._sweeps, self._faulty = 0, False
        self.targets: list[Odometry] = []
        self._frame, self._written = "", 0
        self._history = History()
        self._labels: dict[str, str] = {}

    def add(self, step: Step[Fused]) -> None:
        self._first = step.result.stamp if self._first is None else self._first
        self._sweeps += not step.flushed
        self._faulty |= bool(step.result.withheld)
        for fused in step.result.published():
            self._write(fused)
            self._plans.offer(f"From above, {self._time(fused.stamp)}", partial(from_above, fused))
            self.targets += [fused.target] if fused.target else []
        if registration := step.result.registration:
            caption = f"Overlay, {self._time(registration.image.stamp)}"
            self._overlays.offer(caption, partial(step.pixels, topics.OVERLAY))

    def notes(self) -> list[str]:
        if not (others := self._sweeps - self._written):
            return []
        cause = "a check of the rig failed" if self._faulty else "TF had no odometry then"
        return [f"{others} of {self._sweeps} sweeps have no objects, because {cause}"]

    def section(self) -> Section:
        counts = Counter(label or "without a label" for label in self._labels.values())
        plots = [self._history.plot(self._frame)] if self._written else []
        frames = self._overlays.pictures() + self._plans.pictures()
        return Section("fusion", {"Tracks by label": dict(counts.most_common(12))}, plots, frames)

    def _write(self, fused: Fused) -> None:
        self._frame, self._written = fused.frame, self._written + 1
        self._history.add(fused)
        for one in fused.objects:
            numbers = (*one.centre, *one.size, one.yaw, *one.velocity, one.score)
            cells = (f"{value:.3f}" for value in numbers)
            self._csv.write(seconds_text(fused.stamp), one.id, as_text(one.label), *cells)
            self._labels[one.id] = one.label or self._labels.get(one.id, "")

    def _time(self, stamp: int) -> str:
        return f"{seconds_text(max(stamp - (self._first or 0), 0), 1)} s"
