"""The table of a comparison: what differs between the runs, and which miss a requirement."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tracking_nodes.replay.compare.requirement import Failure, Requirement, shown
from tracking_nodes.replay.compare.stored_run import StoredRun

MISSING = "-"


class Series(NamedTuple):
    """One parameter or figure, across the runs."""

    name: str
    cells: list[str]

    @property
    def differs(self) -> bool:
        return len(set(self.cells) - {MISSING}) > 1


class Comparison:
    def __init__(self, runs: Sequence[StoredRun], require: Sequence[str] = ()) -> None:
        self.runs, self.require = runs, require
        self._requirements = [Requirement.parse(text) for text in require]
        self.failures = [Failure(run.name, "", run.problem) for run in runs if run.problem]
        for requirement in self._requirements:
            self.failures += requirement.failures(runs)

    @property
    def passed(self) -> bool:
        """Whether every run is complete, and meets every requirement."""
        return not self.failures

    def parameters(self) -> list[Series]:
        """Those that differ between runs of the same node."""
        found = []
        for name in _unique(name for run in self.runs for name in run.parameters):
            if (series := Series(name, [_parameter(run, name) for run in self.runs])).differs:
                found.append(series)
        return found

    def figures(self) -> list[Series]:
        """All of them, the required ones and those against truth first."""
        names = _unique([*self._leading(), *(name for run in self.runs for name in run.figures)])
        return [
            Series(name, [shown(run.figures.get(name, MISSING)) for run in self.runs])
            for name in names
        ]

    def telling_figures(self) -> list[Series]:
        """Those that differ, are required, or are against truth. Of a single run, all."""
        leading = self._leading()
        alone = sum(bool(run.figures) for run in self.runs) == 1
        return [
            one
            for one in self.figures()
            if alone or one.name in leading or len(self._cells_of_complete_runs(one)) > 1
        ]

    def fails(self, run: StoredRun, figure: str = "") -> bool:
        return any((one.run, one.figure) == (run.name, figure) for one in self.failures)

    def _leading(self) -> list[str]:
        required = [one.figure for one in self._requirements]
        return required + [name for run in self.runs for name in run.scored]

    def _cells_of_complete_runs(self, series: Series) -> set[str]:
        return {cell for run, cell in zip(self.runs, series.cells, strict=True) if run.figures}


def _parameter(run: StoredRun, name: str) -> str:
    if name in run.parameters:
        return shown(run.parameters[name]) or '""'
    # A parameter file leaves out empty lists.
    node = name.partition(".")[0]
    return "[]" if f"{node}.frames" in run.figures else MISSING


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
