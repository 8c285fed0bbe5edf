"""The sky node's result file and its part of the report."""

import math
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.sky import topics
from tracking_nodes.core.sky.result import Seen
from tracking_nodes.core.sky.sky import Sky
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plot
from tracking_nodes.replay.results.base import Results

_TABLE = "sky.csv"
_COLUMNS = ("stamp", "id", "label", "x", "y", "snr", "length", "angle")


class SkyResults(Results):
    capability: Sky
    FILES = (_TABLE,)

    def __init__(self, folder: Path, capability: Sky) -> None:
        super().__init__(folder, capability)
        self._csv = self.table(_TABLE, _COLUMNS)
        self._frames = FrameSampler(6)
        self._paths: dict[str, list[Array]] = defaultdict(list)
        self._count = self._streaks = self._fields = 0
        self._shape: tuple[int, ...] = ()

    def add(self, step: Step[Seen]) -> None:
        seen = step.result
        self._count, self._shape = self._count + 1, seen.sigmas.shape
        self._fields += seen.shift is None
        for label, name, blob in seen.detections:
            numbers = *blob.place, blob.snr, blob.length, math.degrees(blob.angle)
            self._csv.write(seconds_text(seen.stamp), name, label, *(f"{n:.3f}" for n in numbers))
            if name:
                self._paths[name].append(blob.place)
            self._streaks += not name
        self._frames.offer(f"Frame {self._count}", partial(step.pixels, topics.OVERLAY))

    def notes(self) -> list[str]:
        needed = self.capability.parameters.confirm_after + 1
        if self._count < needed * self._fields:
            return [f"a target takes {needed} frames of the same stars; fewer show only streaks"]
        return []

    def section(self) -> Section:
        figures = self.capability.figures()
        found = {
            "Targets": len(self._paths),
            "Streaks": self._streaks,
            "Star fields": self._fields,
            "Mount": figures.get("mode", ""),
            "Stars' FWHM (px)": figures.get("star_fwhm", ""),
        }
        plots = [self._plot()] if self._paths else []
        return Section("sky", {"Sky": found}, plots, self._frames.pictures())

    def _plot(self) -> Picture:
        figure = Figure(figsize=(11, 5), layout="constrained")
        axes = figure.subplots()
        for name, places in self._paths.items():
            axes.plot(*np.transpose(places), ".", markersize=3)
            axes.annotate(name, tuple(places[-1]), (4, 4), textcoords="offset points")
        axes.set(xlim=(0, self._shape[1]), ylim=(self._shape[0], 0), aspect="equal")
        axes.set(xlabel="x (px)", ylabel="y (px)")
        return plot("Where each target was seen in the image.", figure)
