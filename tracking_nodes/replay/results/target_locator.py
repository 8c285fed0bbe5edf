"""The result file of `target_locator` and its part of the report."""

import pathlib
from collections import Counter
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import PoseEstimate
from tracking_nodes.core.target import topics
from tracking_nodes.core.target.locator import TargetLocator
from tracking_nodes.core.target.result import TargetEstimate
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.storage.tum_file import write_tum

TARGET_FILE = "target.tum"
_LEAST_SPAN = 0.02
"""Metres across the plot, for a target that stands still."""


class LocatorResults(Results):
    FILES = (TARGET_FILE,)

    def __init__(self, folder: pathlib.Path, capability: TargetLocator) -> None:
        super().__init__(folder, capability)
        self._frames = FrameSampler()
        self.estimates: list[PoseEstimate] = []
        self._outcomes: Counter[str] = Counter()
        self._first: int | None = None

    def add(self, step: Step[TargetEstimate]) -> None:
        located, stamp = step.result, step.inputs[topics.IMAGE].stamp
        self._first = stamp if self._first is None else self._first
        caption = f"{seconds_text(stamp - self._first, 2)} s"
        self._frames.offer(caption, partial(step.pixels, topics.OVERLAY))
        self._outcomes[f"no pose: {located.withheld}" if located.withheld else "located"] += 1
        self.estimates += [located.estimate] if located.estimate else []

    def section(self) -> Section:
        tables = {"Frames by outcome": dict(self._outcomes.most_common(8))}
        plots = [self._plot()] if self.estimates else []
        return Section("target_locator", {**tables}, plots, self._frames.pictures())

    def finish(self) -> None:
        kept = self.estimates
        poses = np.array([one.pose.matrix for one in kept])
        write_tum(
            self.folder / TARGET_FILE,
            Trajectory(np.array([one.stamp for one in kept], np.int64), poses),
        )

    def _plot(self) -> Picture:
        kept = self.estimates
        time = (np.array([one.stamp for one in kept]) - kept[0].stamp) / SECOND
        places = np.array([one.pose.translation for one in kept])
        errors = [100 * np.sqrt(np.trace(one.covariance[:3, :3])) for one in kept]
        figure = Figure(figsize=(11, 4.6), layout="constrained")
        panes = figure.subplot_mosaic("PAA;PBB")
        dots = panes["P"].scatter(places[:, 0], places[:, 1], c=time, s=6)
        panes["P"].update_datalim(places[0, :2] + [[-_LEAST_SPAN / 2], [_LEAST_SPAN / 2]])
        panes["P"].set(xlabel="x (m)", ylabel="y (m)")
        panes["P"].set_aspect("equal", "datalim")
        figure.colorbar(dots, label="seconds", location="bottom")
        panes["A"].plot(time, places, ".", markersize=3, label=[*"xyz"])
        panes["A"].set(ylabel="metres")
        panes["A"].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        panes["B"].plot(time, errors, ".", markersize=3)
        panes["B"].set(xlabel="seconds", ylabel="stated error (cm)", ylim=(0, None))
        for axes in panes.values():
            axes.grid(alpha=0.3)
        return plot(f"The target's path in {kept[0].frame}.", figure)
