"""How far the figures are from the project's goals."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracking_nodes.benchmarks.speed.benchmark import Measured
from tracking_nodes.benchmarks.speed.recordings import SCALES

_OF_PEER = 0.5
"""Twice as fast as the peer."""
_NODE_MEGABYTES = 150.0
_START, _INFO, _REPLAY_ADDS = 1.0, 0.35, 0.8
"""Seconds."""


class Gap(NamedTuple):
    subject: str
    what: str
    figure: float
    goal: float

    @property
    def factor(self) -> float:
        return self.figure / self.goal


def worst_first(runs: Sequence[Measured], info: float | None) -> list[Gap]:
    """The figures that miss their goals."""
    gaps = [gap for run in runs for gap in (*_against_peer(run), *_against_limits(run))]
    gaps += _growth(runs)
    gaps += [Gap("info", "A small bag (s)", info, _INFO)] if info else []
    return sorted((gap for gap in gaps if gap.factor > 1), key=lambda gap: -gap.factor)


def _against_peer(run: Measured) -> Iterator[Gap]:
    """Of the interfaces, only the slowest is named."""
    ours = {part: cost for part, cost in run.costs.items() if part != "peer"}
    if not (ours and (peer := run.costs.get("peer"))):
        return
    subject, slowest = f"{run.node}, {run.size}", max(ours, key=lambda part: ours[part].seconds)
    what = f"Whole process, {slowest}, by the peer's (s)"
    yield Gap(subject, what, ours[slowest].seconds, _OF_PEER * peer.seconds)
    if own := ours.get("replay", ours.get("python")):
        yield Gap(subject, "A reading, by the peer's (ms)", own.step_ms, _OF_PEER * peer.step_ms)


def _against_limits(run: Measured) -> Iterator[Gap]:
    subject = f"{run.node}, {run.size}"
    if live := run.costs.get("live"):
        yield Gap(
            subject, "A reading, live, in real time (ms)", live.step_ms, run.decoding.period_ms
        )
    if run.size != "small":
        return
    if live:
        yield Gap(subject, "Memory, live (MB)", live.megabytes, _NODE_MEGABYTES)
    if run.start:
        yield Gap(subject, "Start to first output (s)", run.start, _START)
    if run.replay_adds:
        yield Gap(subject, "Replay adds (s)", run.replay_adds, _REPLAY_ADDS)


def _growth(runs: Sequence[Measured]) -> Iterator[Gap]:
    """A reading's time should grow no faster than its size."""
    own = {(run.node, run.size): run.costs["replay"] for run in runs if "replay" in run.costs}
    for (node, size), cost in own.items():
        if size != "small" and (small := own.get((node, "small"))):
            linear = SCALES[size] * small.step_ms
            yield Gap(f"{node}, {size}", "A reading, by the small one's (ms)", cost.step_ms, linear)
