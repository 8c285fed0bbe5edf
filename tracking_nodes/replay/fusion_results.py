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
    Cloud,
    Depth,
    Image,
    Markers,
    Odometry,
    Reading,
    Solids,
)
from tracking_nodes.replay.csv_file import CsvFile, as_text
from tracking_nodes.replay.fusion_plots import History, from_above
from tracking_nodes.replay.report import FrameSampler, Section
from tracking_nodes.replay.results import Results

OBJECTS_FILE = "objects.csv"
_COLUMNS = "stamp,id,label,x,y,z,length,width,height,yaw,vx,vy,score"


class FusionResults(Results):
    CAPABILITY = Fusion
    FILES = (OBJECTS_FILE,)
    OUTPUTS: ClassVar = {
        "fusion/objects": Solids,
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
        self._history = History()
        self._labels: dict[str, str] = {}
        self._frames: list[str] = []
        self._first: int | None = None
        self.targets: list[Odometry] = []

    def add(self, step: Step) -> dict[str, Reading]:
        fused: Fused = step.result
        for one in fused.objects:
            numbers = (*one.centre, *one.size, one.yaw, *one.velocity, one.score)
            cells = (f"{value:.3f}" for value in numbers)
            self._csv.write(seconds_text(fused.stamp), one.id, as_text(one.label), *cells)
            self._labels[one.id] = one.label or self._labels.get(one.id, "")
        self._first = fused.stamp if self._first is None else self._first
        if self._frames[-1:] != [fused.frame]:
            self._frames.append(fused.frame)
            self._history = History()
        self._history.add(fused)
        time = f"{seconds_text(fused.stamp - self._first, 1)} s"
        self._plans.offer(f"From above, {time}", from_above(fused))

        outputs: dict[str, Reading] = {
            "fusion/objects": fused.solids(),
            "fusion/markers": markers_of(fused),
        }
        if fused.target:
            self.targets.append(fused.target)
            outputs["fusion/target"] = fused.target
        if fused.start:
            outputs["tracker/start"] = fused.start
        if registration := fused.registration:
            outputs["fusion/image"] = picture = draw_overlay(fused, registration)
            outputs["fusion/depth"] = registration.depth()
            outputs["fusion/points"] = registration.cloud()
            self._overlays.offer(f"Overlay, {time}", picture.pixels)
        return outputs

    def notes(self) -> list[str]:
        if len(self._frames) < 2:
            return []
        return [
            f"the frame of {OBJECTS_FILE} changes with odometry: {', then '.join(self._frames[:5])}"
        ]

    def section(self) -> Section:
        counts = Counter(label or "without a label" for label in self._labels.values())
        plots = [self._history.plot(self._frames[-1])] if self._frames else []
        frames = self._overlays.pictures() + self._plans.pictures()
        return Section("fusion", {"Tracks by label": dict(counts.most_common(12))}, plots, frames)

    def close(self) -> None:
        self._csv.close()
