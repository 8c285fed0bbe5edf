"""The result file of `target_locator` and its part of the report."""

import pathlib
from collections import Counter
from typing import ClassVar

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Image, Path, PoseEstimate, Reading, Transforms
from tracking_nodes.core.target.display import Trail, draw_located
from tracking_nodes.core.target.locator import TargetEstimate, TargetLocator
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.storage.target_pictures import read_picture
from tracking_nodes.storage.tum_file import write_tum

TARGET_FILE = "target.tum"
_LEAST_SPAN = 0.02
"""Metres across the plot, for a target that stands still."""


class LocatorResults(Results):
    CAPABILITY = TargetLocator
    FILES = (TARGET_FILE,)
    OUTPUTS: ClassVar = {"target/pose": PoseEstimate, "target/path": Path, "target/image": Image}

    def __init__(self, folder: pathlib.Path, capability: TargetLocator) -> None:
        self._file, self._locator = folder / TARGET_FILE, capability
        self._frames, self._trail = FrameSampler(), Trail()
        self.estimates: list[PoseEstimate] = []
        self._outcomes: Counter[str] = Counter()
        self._first: int | None = None

    @classmethod
    def prepare(cls, capability: TargetLocator) -> list[pathlib.Path]:
        if not (name := capability.parameters.picture):
            return []
        capability.use_picture(read_picture(name))
        return [pathlib.Path(name).expanduser()]

    def add(self, step: Step) -> dict[str, Reading]:
        located: TargetEstimate = step.result
        picture = draw_located(step.inputs.readings["image"], located, self._locator.shape)
        self._first = picture.stamp if self._first is None else self._first
        self._frames.offer(f"{seconds_text(picture.stamp - self._first, 2)} s", picture.pixels)
        self._outcomes[f"no pose: {located.withheld}" if located.withheld else "located"] += 1
        outputs: dict[str, Reading] = {"target/image": picture}
        if estimate := located.estimate:
            self.estimates.append(estimate)
            outputs["target/pose"] = estimate
            if self._trail.add(estimate):
                outputs["target/path"] = self._trail.path()
        if located.edge:
            outputs["tf"] = Transforms(located.edge.stamp, "", (located.edge,))
        return outputs

    def section(self) -> Section:
        tables = {"Frames by outcome": dict(self._outcomes.most_common(8))}
        plots = [self._plot()] if self.estimates else []
        return Section("target_locator", {**tables}, plots, self._frames.pictures())

    def close(self) -> None:
        kept = self.estimates
        poses = np.array([one.pose.matrix for one in kept])
        write_tum(self._file, Trajectory(np.array([one.stamp for one in kept], np.int64), poses))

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
