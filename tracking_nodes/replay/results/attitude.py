"""The attitude node's result file and its part of the report."""

import math
from array import array
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from tracking_nodes.core.attitude import topics
from tracking_nodes.core.attitude.attitude import Attitude
from tracking_nodes.core.attitude.result import Oriented
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.replay.report import Picture, Section, plot
from tracking_nodes.replay.results.base import Results

TABLE = "attitude.csv"

_PLOTTED = SECOND // 50


class AttitudeResults(Results):
    FILES = (TABLE,)

    def __init__(self, folder: Path, capability: Attitude) -> None:
        super().__init__(folder, capability)
        self._csv = self.table(TABLE, ("stamp", "qx", "qy", "qz", "qw"))
        self._stamps: list[int] = []
        self._rows = array("d")

    def add(self, step: Step[Oriented]) -> None:
        result = step.result
        if (imu := result.imu) is None:
            return
        assert imu.orientation and imu.orientation_covariance is not None
        self._csv.write(seconds_text(imu.stamp), *(f"{value:.9f}" for value in imu.orientation))
        if not self._stamps or abs(imu.stamp - self._stamps[-1]) >= _PLOTTED:
            tilt, _, heading = map(math.sqrt, imu.orientation_covariance.diagonal())
            self._stamps.append(imu.stamp)
            self._rows.extend([*imu.orientation, *result.bias, tilt, heading])

    def records(self, output: Output[Any]) -> bool:
        """The pose for RViz would only repeat `attitude/imu`."""
        return output is not topics.POSE

    def section(self) -> Section:
        if not self._stamps:
            return Section("attitude")
        tilt, heading = np.degrees(self._rows[-2:])
        uncertainties = {"Tilt": f"{tilt:.2f}°", "Heading": f"{heading:.2f}°"}
        return Section("attitude", {"One sigma at the end": uncertainties}, [self._plot()])

    def _plot(self) -> Picture:
        time = (np.array(self._stamps) - self._stamps[0]) / SECOND
        rows = np.array(self._rows).reshape(len(time), -1)
        matrices = Rotation.from_quat(rows[:, :4]).as_matrix()
        roll = np.arctan2(matrices[:, 2, 1], matrices[:, 2, 2])
        pitch = -np.arcsin(matrices[:, 2, 0].clip(-1, 1))
        yaw = np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0])
        figure = Figure(figsize=(11, 6), layout="constrained")
        panels = figure.subplots(3, sharex=True)
        curves = (
            ("tilt (°)", {"roll": np.unwrap(roll), "pitch": pitch}),
            ("heading (°)", {"yaw": np.unwrap(yaw)}),
            ("gyro bias (°/s)", dict(zip("xyz", rows[:, 4:7].T, strict=True))),
        )
        for axes, (unit, lines) in zip(panels, curves, strict=True):
            for name, values in lines.items():
                axes.plot(time, np.degrees(values), label=name, linewidth=1)
            axes.set_ylabel(unit)
            axes.grid(alpha=0.3)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        panels[-1].set_xlabel("seconds")
        return plot("The IMU's orientation, and the bias that was learnt.", figure)
