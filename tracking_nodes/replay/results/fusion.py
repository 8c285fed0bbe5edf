"""Fusion's result file and its part of the report."""

from collections import Counter
from pathlib import Path
from typing import ClassVar

from tracking_nodes.core.fusion.display import draw_overlay, markers_of
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import (
    Boxes,
    Boxes3D,
    Cloud,
    Depth,
    Image,
    Markers,
    Odometry,
    Reading,
)
from tracking_nodes.replay.report import FrameSampler, Section
from tracking_nodes.replay.results.base import Published, Results
from tracking_nodes.replay.results.csv_file import CsvFile, as_text
from tracking_nodes.replay.results.fusion_plots import History, from_above

OBJECTS_FILE = "objects.csv"
_COLUMNS = "stamp,id,label,x,y,z,length,width,height,yaw,vx,vy,score"


class FusionResults(Results):
    CAPABILITY = Fusion
    FILES = (OBJECTS_FILE,)
    OUTPUTS: ClassVar = {
        "fusion/objects": Boxes3D,
        "fusion/velocities": Cloud,
        "fusion/target": Odometry,
        "fusion/depth": Depth,
        "fusion/points": Cloud,
        "fusion/image": Image,
        "fusion/markers": Markers,
        "tracker/start": Boxes,
    }

    def __init__(self, folder: Path, capability: Fusion | None = None) -> None:
        self._csv = CsvFile(folder / OBJECTS_FILE, _COLUMNS.split(","))
        self._overlays, self._plans = FrameSampler(6), FrameSampler(6)
        self._first: int | None = None
        self._sweeps = 0
        self.targets: list[Odometry] = []
        self._fusion = capability
        self._frame, self._written = "", 0
        self._history = History()
        self._labels: dict[str, str] = {}

    def add(self, step: Step) -> Published:
        fused: Fused = step.result
        self._first = fused.stamp if self._first is None else self._first
        self._sweeps += 1
        outputs = self._store(fused.published())
        if fused.start:
            outputs["tracker/start"] = fused.start
        if registration := fused.registration:
            outputs["fusion/image"] = picture = draw_overlay(fused, registration)
            outputs["fusion/depth"] = registration.depth()
            outputs["fusion/points"] = registration.cloud()
            self.keep_overlay(picture)
        return outputs

    def finish(self) -> None:
        self._last = self._store(self._fusion.release() if self._fusion else [])

    def last_outputs(self) -> Published:
        return self._last

    def keep_overlay(self, picture: Image) -> None:
        self._overlays.offer(f"Overlay, {self._time(picture.stamp)}", picture.pixels)

    def notes(self) -> list[str]:
        if not (others := self._sweeps - self._written):
            return []
        return [
            f"{others} of {self._sweeps} sweeps have no objects, because TF had no odometry then"
        ]

    def section(self) -> Section:
        counts = Counter(label or "without a label" for label in self._labels.values())
        plots = [self._history.plot(self._frame)] if self._written else []
        frames = self._overlays.pictures() + self._plans.pictures()
        return Section("fusion", {"Tracks by label": dict(counts.most_common(12))}, plots, frames)

    def close(self) -> None:
        self._csv.close()

    def _store(self, steps: list[Fused]) -> dict[str, Reading | tuple[Reading, ...]]:
        for fused in steps:
            self._write(fused)
            self._plans.offer(f"From above, {self._time(fused.stamp)}", from_above(fused))
        targets = [fused.target for fused in steps if fused.target]
        self.targets += targets
        return {
            "fusion/objects": tuple(fused.boxes_3d() for fused in steps),
            "fusion/velocities": tuple(fused.velocities() for fused in steps),
            "fusion/markers": tuple(map(markers_of, steps)),
            "fusion/target": tuple(targets),
        }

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
