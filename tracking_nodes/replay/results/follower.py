"""The result file of `follower` and its part of the report."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.following.follower import Follower
from tracking_nodes.core.following.result import Followed
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.replay.report import Picture, Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import as_text

TABLE = "follow.csv"

_NOWHERE = complex(np.nan, np.nan)


class FollowerResults(Results):
    FILES = (TABLE,)

    def __init__(self, folder: Path, capability: Follower) -> None:
        super().__init__(folder, capability)
        self._table = self.table(TABLE, ("stamp", "state", "id", "x", "y", "v", "w"))
        self.steps: list[Followed] = []

    def add(self, step: Step[Followed]) -> None:
        now = step.result
        place = (None, None) if now.person is None else (now.person.real, now.person.imag)
        numbers = (*place, *(now.command or (None, None)))
        cells = ("" if one is None else f"{one:.3f}" for one in numbers)
        self._table.write(seconds_text(now.stamp), now.state, as_text(now.id), *cells)
        self.steps.append(now)

    def section(self) -> Section:
        states = Counter(one.state for one in self.steps)
        plots = [self._plot()] if any(one.person is not None for one in self.steps) else []
        return Section("follower", {"Steps by state": dict(states.most_common())}, plots)

    def _plot(self) -> Picture:
        steps = self.steps
        time = np.array([one.stamp - steps[0].stamp for one in steps]) / SECOND
        person = np.array([_NOWHERE if one.person is None else one.person for one in steps])
        robot = np.array([one.robot.place if one.robot else _NOWHERE for one in steps])
        figure = Figure(figsize=(11, 4.6), layout="constrained")
        panes = figure.subplot_mosaic("PA;PB")
        for name, path in (("person, while seen", person), ("robot", robot)):
            panes["P"].plot(path.real, path.imag, label=name)
        panes["P"].set(xlabel="x (m)", ylabel="y (m)")
        panes["P"].set_aspect("equal", "datalim")
        panes["A"].plot(time, np.abs(person - robot))
        panes["A"].set(ylabel="distance (m)", ylim=(0, None))
        commands = [one.command or (np.nan, np.nan) for one in steps]
        panes["B"].plot(time, commands, label=["v (m/s)", "w (rad/s)"])
        panes["B"].set(xlabel="seconds", ylabel="cmd_vel")
        panes["B"].sharex(panes["A"])
        for name, axes in panes.items():
            axes.grid(alpha=0.3)
            if name != "A":
                axes.legend(frameon=False)
        return plot(f"The person and the robot in {steps[0].frame}.", figure)
