"""The motion detector's result files and its part of the report."""

from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tracking_nodes.core.motion import topics
from tracking_nodes.core.motion.detector import MotionDetector
from tracking_nodes.core.motion.result import Motion
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.replay.report import FrameSampler, Picture, Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results_folder import MASKS

_TABLE = "motion.csv"
_CLEAR = 0.5


class MotionResults(Results):
    FILES = (_TABLE, MASKS)

    def __init__(self, folder: Path, capability: MotionDetector) -> None:
        super().__init__(folder, capability)
        columns = ("stamp", "id", "x", "y", "w", "h", "score", "view", "mask")
        self._csv = self.table(_TABLE, columns)
        self._masks = folder / MASKS
        self._masks.mkdir()
        self._frames = FrameSampler()
        self._stamps: list[int] = []
        self._rows: list[tuple[float, int, int]] = []
        self._views: Counter[str] = Counter()

    def add(self, step: Step[Motion]) -> None:
        motion = step.result
        self._stamps.append(motion.stamp)
        # By number, since a recording that loops repeats its stamps.
        mask, name = step.pixels(topics.MASK), f"{len(self._stamps):06}.png"
        (self._masks / name).write_bytes(cv2.imencode(".png", mask)[1].tobytes())
        cells = [
            (one.id, *(f"{value:.3f}" for value in (*one.box, one.score)))
            for one in motion.detections
        ]
        for row in cells or [("",) * 6]:
            self._csv.write(seconds_text(motion.stamp), *row, motion.view.value, name)
        clear = sum(one.score >= _CLEAR for one in motion.detections)
        self._rows.append((100 * float(np.mean(motion.small_mask > 0)), len(cells), clear))
        self._views[motion.view.value] += 1

        time = seconds_text(motion.stamp - self._stamps[0], 2)
        self._frames.offer(
            f"Frame {len(self._stamps)}, {time} s", partial(step.pixels, topics.OVERLAY)
        )

    def section(self) -> Section:
        found = {
            "Frames with motion": sum(row[1] > 0 for row in self._rows),
            "Most movers at once": max((row[1] for row in self._rows), default=0),
        }
        return Section(
            "motion_detector",
            {"Motion": found, "Frames by view": dict(self._views.most_common())},
            [self._plot()] if self._rows else [],
            self._frames.pictures(),
        )

    def _plot(self) -> Picture:
        time = (np.array(self._stamps) - self._stamps[0]) / SECOND
        share, every, clear = np.array(self._rows).T
        figure = Figure(figsize=(11, 4.2), layout="constrained")
        area, count = figure.subplots(2, sharex=True)
        area.plot(time, share)
        area.set(ylabel="% of the image", ylim=(0, None))
        count.step(time, every, where="post", color="0.7", label="all")
        count.step(time, clear, where="post", label=f"score of {_CLEAR} or more")
        count.set(xlabel="seconds", ylabel="movers")
        count.yaxis.set_major_locator(MaxNLocator(integer=True))
        count.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        for axes in (area, count):
            axes.grid(alpha=0.3)
        return plot("How much moves, over time.", figure)
