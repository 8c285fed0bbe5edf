"""A limit on a figure, which decides the exit status of `compare`."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.replay.compare.stored_run import Figure, StoredRun

_RELATIONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_FORM = re.compile(rf"\s*([^<>=\s]+)\s*({'|'.join(_RELATIONS)})\s*(\S.*?)\s*")
_LIMIT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(x?)")


class Failure(NamedTuple):
    run: str
    figure: str
    """Empty if the whole run failed."""
    text: str


@dataclass(frozen=True)
class Requirement:
    figure: str
    relation: str
    limit: Figure
    relative: bool = False
    """Whether `limit` is a factor on the figure of the first run on the same source."""

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        if form := _FORM.fullmatch(text):
            figure, relation, limit = form.groups()
            if number := _LIMIT.fullmatch(limit):
                return cls(figure, relation, float(number[1]), relative=bool(number[2]))
            if relation == "==":
                return cls(figure, relation, limit)
        raise ParameterError(
            f"--require {text}: write it in quotes, as 'NODE.FIGURE<=0.05' or 'NODE.FIGURE<=1.1x'"
        )

    def failures(self, runs: Sequence[StoredRun]) -> Iterator[Failure]:
        """What cannot be checked fails too."""
        known = {figure for run in runs for figure in run.figures}
        if known and self.figure not in known:
            hint = suggest(self.figure, sorted(known))
            raise ParameterError(f"--require: no run has the figure {self.figure}; {hint}")
        for run in runs:
            peers = [other for other in runs if other.source == run.source]
            if not run.problem and (text := self._shortfall(run, peers)):
                yield Failure(run.name, self.figure, f"{self.figure} {text}")

    def _shortfall(self, run: StoredRun, peers: Sequence[StoredRun]) -> str:
        value, limit, origin = run.figures.get(self.figure), self.limit, ""
        if value is None:
            return "is missing"
        if isinstance(value, str) or isinstance(limit, str):
            return (
                "" if value == limit else f"is {shown(value)}, not {self.relation} {shown(limit)}"
            )
        if self.relative:
            baseline = peers[0].figures.get(self.figure)
            if len(peers) == 1 or not isinstance(baseline, float):
                return "has no baseline: no other run on this source comes first and has it"
            if run is peers[0]:
                return ""
            limit, origin = limit * baseline, f" ({shown(limit)} times that of {peers[0].name})"
        if _RELATIONS[self.relation](value, limit):
            return ""
        return f"is {shown(value)}, not {self.relation} {shown(limit)}{origin}"


def shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
