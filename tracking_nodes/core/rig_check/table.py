"""Merges the verdicts of all nodes and streams into one row for each sensor and aspect."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from tracking_nodes.core.estimation.motion_verdicts import SCALE
from tracking_nodes.core.rig_check.pastes import Paste
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict

COLUMNS = "Sensor", "Check", "Result", "Finding"

_ORDER = State.WRONG, State.GOOD, State.PASSED, State.UNOBSERVED
"""One node's evidence outweighs another's lack of it, and a fault outweighs everything."""


class CuredVerdict(NamedTuple):
    verdict: Verdict
    """Its `sensor` is a topic, or `ODOMETRY`."""
    pastes: tuple[Paste, ...] = ()


class Row(NamedTuple):
    sensor: str
    """Its topic, or `odometry`."""
    aspect: str
    state: str
    """`good`, `wrong` or `not observable`."""
    text: str
    """What was measured. If nothing could be, what would show it."""
    cure: str = ""
    size: float | None = None
    """Hz, radians of a mount, the factor that the readings need, or seconds to add to stamps."""
    pastes: tuple[Paste, ...] = ()

    @property
    def wrong(self) -> bool:
        return self.state == State.WRONG.value

    @property
    def sentence(self) -> str:
        return f"{self.text}; {self.cure}" if self.cure else self.text


def merge(
    findings: Iterable[CuredVerdict], unknown: Mapping[str, Mapping[Aspect, str]]
) -> list[Row]:
    """`unknown` lists the sensors in order, with the text of each row that gets no finding."""
    findings = _with_odometry_scale(list(findings))
    rows = []
    for sensor, texts in unknown.items():
        for aspect in Aspect:
            if own := [one for one in findings if one.verdict[:2] == (sensor, aspect)]:
                rows.append(_row(own))
            elif aspect in texts:
                rows.append(Row(sensor, aspect.value, State.UNOBSERVED.value, texts[aspect]))
    return rows


def _row(findings: Sequence[CuredVerdict]) -> Row:
    """The weightiest speaks, and one with a cure first. Each node's parameter is pasted."""
    verdict, pastes = min(findings, key=lambda it: (_ORDER.index(it.verdict.state), not it.pastes))
    same = (it.pastes for it in findings if it.verdict.parameter and verdict.parameter)
    pastes = tuple(dict.fromkeys([*pastes, *chain.from_iterable(same)]))
    ended = next((it.verdict for it in findings if it.verdict.state is State.PASSED), None)
    if verdict.state is State.PASSED:
        verdict = verdict._replace(state=State.GOOD, text=f"in passing, {verdict.text}")
    elif verdict.state is State.GOOD and ended:
        verdict = verdict._replace(text=f"{verdict.text}; in passing, {ended.text}")
    sensor, aspect, state, text, cure, *_ = verdict
    size = None if verdict.size is None or state is State.UNOBSERVED else float(verdict.size)
    return Row(sensor, aspect.value, state.value, text, cure, size, pastes)


def _with_odometry_scale(findings: list[CuredVerdict]) -> list[CuredVerdict]:
    """A scale that disagrees is the odometry's fault or the sensor's, and never both."""
    scales = [one.verdict for one in findings if one.verdict.aspect is Aspect.UNITS]
    blamed = next((it for it in scales if (it.sensor, it.state) == (ODOMETRY, State.WRONG)), None)
    compared = [one for one in scales if one.against_odometry]
    if not (blamed and blamed.size):
        good = (one._replace(sensor=ODOMETRY, size=None) for one in compared)
        return findings + [CuredVerdict(one) for one in good if one.state is State.GOOD]
    text = "it disagrees with odometry by just the odometry's own error"
    cleared = [
        one for one in compared if abs(math.log((one.size or 1) * blamed.size)) < SCALE.wrong
    ]
    kept = [one for one in findings if one.verdict not in cleared]
    return kept + [CuredVerdict(Verdict(it.sensor, it.aspect, State.GOOD, text)) for it in cleared]


def cells(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """Under `COLUMNS`. A sensor is named in its first row and in those that are wrong."""
    before = ["", *(row.sensor for row in rows)]
    return [
        (row.sensor if row.sensor != last or row.wrong else "", row.aspect, row.state, row.sentence)
        for row, last in zip(rows, before, strict=False)
    ]


def pastes_of(rows: Iterable[Row]) -> list[tuple[str, str]]:
    """Each text once, after its caption."""
    captions: dict[str, str] = {}
    for row in rows:
        for paste in row.pastes:
            captions.setdefault(paste.text, f"{row.sensor} {row.aspect}, {paste.where}:")
    return [(caption, text) for text, caption in captions.items()]
