"""The detector's result file and its part of the report."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.detection import topics
from tracking_nodes.core.detection.detector import Detector
from tracking_nodes.core.detection.heads import ALL
from tracking_nodes.core.detection.model import Model
from tracking_nodes.core.detection.result import Detected
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import as_text

_TABLE = "detections.csv"
_HEAD_NAMES = ("small", "middle", "large")


class DetectorResults(Results):
    FILES = (_TABLE,)

    def __init__(self, folder: Path, capability: Detector) -> None:
        super().__init__(folder, capability)
        self._csv = self.table(_TABLE, ("stamp", "label", "x", "y", "w", "h", "score", "heads"))
        self._frames = FrameSampler()
        self._has_heads = isinstance(capability.model, Model)
        self._seen = Counter(dict.fromkeys(capability.model.labels if self._has_heads else (), 0))
        self._counts: list[int] = []
        self._stamps: list[int] = []
        self._scores: list[float] = []
        self._ran: list[list[bool]] = []

    def add(self, step: Step[Detected]) -> None:
        detected = step.result
        stamp, found = detected.boxes.stamp, detected.boxes.detections
        heads = " ".join(_HEAD_NAMES[head] for head in sorted(detected.heads))
        rows = [(as_text(one.label), *(f"{v:.3f}" for v in (*one.box, one.score))) for one in found]
        for row in rows or [("",) * 6]:
            self._csv.write(seconds_text(stamp), *row, heads)
        self._seen.update(sorted({one.label for one in found}))
        self._counts.append(len(found))
        self._stamps.append(stamp)
        self._scores.append(found[0].score if found else np.nan)
        self._ran.append([head in detected.heads for head in sorted(ALL)])

        self._frames.offer(
            f"{seconds_text(stamp - self._stamps[0], 2)} s: {heads or f'{len(found)} found'}",
            partial(step.pixels, topics.OVERLAY),
        )

    def section(self) -> Section:
        work = {
            "All heads": sum(map(all, self._ran)),
            "Heads chosen by depth": sum(not all(row) for row in self._ran),
        }
        tables = {"Frames that show": dict(self._seen) or {"Anything": 0}}
        if self._has_heads:
            tables["Frames searched with"] = work
        plots = [self._plot()] if self._stamps else []
        return Section("detector", dict(tables), plots, self._frames.pictures())

    def _plot(self) -> Picture:
        time = (np.array(self._stamps) - self._stamps[0]) / SECOND
        figure = Figure(figsize=(11, 3.6), layout="constrained")
        scores, lower = figure.subplots(2, sharex=True)
        scores.plot(time, self._scores, ".")
        scores.set(ylabel="best score", ylim=(0, 1.05))
        scores.grid(alpha=0.3)
        if not self._has_heads:
            lower.plot(time, self._counts, ".")
            lower.set(xlabel="seconds", ylabel="boxes", ylim=(-0.5, None))
            return plot("The best score and the number of boxes in each frame.", figure)
        frames, ran = np.array(self._ran).nonzero()
        lower.plot(time[frames], ran, "|", markersize=14)
        lower.set(xlabel="seconds", ylabel="head", ylim=(-0.5, len(ALL) - 0.5))
        lower.set_yticks(sorted(ALL), _HEAD_NAMES)
        return plot("What was found, and which heads ran.", figure)
