"""`tracking-nodes bench speed`."""

import importlib.util
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from tracking_nodes.benchmarks.speed.benchmark import NEED_ROS, PARTS, Measured, measure
from tracking_nodes.benchmarks.speed.cases import CASES
from tracking_nodes.benchmarks.speed.gaps import worst_first
from tracking_nodes.benchmarks.speed.offline import info_seconds
from tracking_nodes.benchmarks.speed.peers import PEERS
from tracking_nodes.benchmarks.speed.recordings import SCALES, recorded
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import counted, print_table, say

_OURS = ("python", "replay", "live")
_GAPS = 25
"""So many are listed."""


def run(options: Namespace) -> int:
    nodes, sizes = chosen(options.nodes, CASES, "capability"), chosen(options.sizes, SCALES, "size")
    parts = _possible(chosen(options.parts, PARTS), named=bool(options.parts))
    jobs = [(node, size) for node in nodes for size in sizes] if parts != ["info"] else []
    with draft_folder() as scratch:
        bags = Path(options.bags or scratch).resolve()
        runs = [measure(node, size, parts, bags) for node, size in counted("Measuring", jobs)]
        info = info_seconds(recorded("floor", "small", bags)) if "info" in parts else None
    if runs:
        _print_processes(runs)
        _print_steps(runs)
    if info:
        print_table("info on a small bag", [("CPU (s)", f"{info:.2f}")])
    for one in runs:
        for part, cause in one.failures.items():
            say(f"{one.node}, {one.size}, failed in {part}: {cause}")
    _print_gaps(runs, info)
    return int(any(one.failures for one in runs))


def _possible(parts: list[str], named: bool) -> list[str]:
    if importlib.util.find_spec("rclpy") or not set(parts) & set(NEED_ROS):
        return parts
    if named:
        raise ExpectedError("live and start need ROS 2: source a distro, or use the .venv of make")
    say("The live nodes are left out, because ROS 2 is not installed.")
    return [part for part in parts if part not in NEED_ROS]


def _print_processes(runs: Sequence[Measured]) -> None:
    rows = [
        [
            *(one.node, one.size, _peer_name(one.node), one.decoding.readings),
            *(_cell(one, part, "seconds", ".2f") for part in ("peer", *_OURS)),
            *(_cell(one, part, "megabytes", ".0f") for part in _OURS),
            *("-" if value is None else f"{value:.2f}" for value in (one.replay_adds, one.start)),
        ]
        for one in runs
    ]
    columns = ["Capability", "Input", "Peer", "Readings"]
    columns += [f"{name}\nCPU (s)" for name in ("Peer", "Python", "Replay", "Live")]
    columns += [f"{name}\nPSS (MB)" for name in ("Python", "Replay", "Live")]
    columns += ["Replay\nadds (s)", "First\noutput (s)"]
    print_table("Whole processes, on simulated data", rows, columns, left=3)


def _print_steps(runs: Sequence[Measured]) -> None:
    rows = []
    for one in runs:
        readings, period, seconds = one.decoding
        steps = (
            _cell(one, part, "step_ms", ".3f") for part in ("peer", "replay", "python", "live")
        )
        rows.append(
            [one.node, one.size, f"{period:.0f}", f"{1000 * seconds / readings:.3f}", *steps]
        )
    columns = "Capability", "Input", "Period", "Decoding", "Peer", "Own", "From Python", "Live"
    print_table("CPU a reading, without the start (ms)", rows, columns, left=2)


def _print_gaps(runs: Sequence[Measured], info: float | None) -> None:
    if not (gaps := worst_first(runs, info)):
        say("No figure misses its goal.")
        return
    rows = [
        [gap.subject, gap.what, f"{gap.figure:.3g}", f"{gap.goal:.3g}", f"{gap.factor:.1f}"]
        for gap in gaps[:_GAPS]
    ]
    title = f"The worst {len(rows)} of {len(gaps)} gaps"
    print_table(title, rows, ["Of", "Measure", "Figure", "Goal", "Times the goal"], left=2)


def _peer_name(node: str) -> str:
    if not (peer := PEERS.get(node)):
        return "no peer"
    return peer.name if peer.installed else f"{peer.name}, not installed"


def _cell(run: Measured, part: str, figure: str, form: str) -> str:
    if part in run.costs:
        return format(getattr(run.costs[part], figure), form)
    return "failed" if part in run.failures else "-"
