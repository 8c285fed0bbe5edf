"""`tracking-nodes bench live`."""

import importlib.util
import signal
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from tracking_nodes import registry
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.core.errors import ExpectedError, ParameterError
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.parameters import suggest
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.messages.diagnostics import Status
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.replay.counts import readings_sent
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.repeated import Repeated
from tracking_nodes.sources.simulator.drive import DRIVES
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.parameter_file import write_parameter_file
from tracking_nodes.terminal import print_table, say

if TYPE_CHECKING:
    from tracking_nodes.benchmarks.live.meter import Meter, Usage
    from tracking_nodes.ros.live_nodes import LiveNodes
    from tracking_nodes.ros.local_graph import LocalGraph

_NODES = ("Node", "Sent by player", "Handled", "Dropped", "Share", "CPU a step (ms)")
_DELAYS = ("Latency (ms)", "95th percentile")
_PROCESSES = ("Process", "Of a core", "Outside the steps (ms)", "Memory (MB)", "PSS (MB)")
_PARAMETERS = "parameters.yaml"
_LONG, _PARTS = 300, 6
"""A run of so many seconds gets a table of its memory over time."""


def run(options: Namespace) -> int:
    if importlib.util.find_spec("rclpy") is None:
        raise ExpectedError("this benchmark needs ROS 2: source a distro, or use the .venv of make")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parts = {"play": _play, "idle": _idle}
    names = chosen(options.parts, parts)
    values = gather(specs_of(options.nodes), options.params, options.assignments)
    with draft_folder() as scratch:
        write_parameter_file(scratch / _PARAMETERS, values)
        for name in names:
            parts[name](options, list(values), scratch)
    return 0


def _play(options: Namespace, names: list[str], scratch: Path) -> None:
    from tracking_nodes.benchmarks.live.meter import Meter

    with closing(_open(options.source, options.camera_rate)) as source:
        # Raw, as a driver sends them, so that the player takes little of the processor.
        record(source, _topics(source, options.topics), scratch / "recording", compress=False)
    with (
        closing(Repeated(open_source(scratch / "recording"), options.passes)) as recording,
        _started(names, scratch, options.composed) as (graph, nodes),
    ):
        meter = Meter(graph, names, nodes.ids)
        nodes.play(recording, f"passes:={options.passes}")
        meter.finish()
        statuses = [nodes.statuses[name] for name in names]
        rows = [
            [one.node, *_counts(one, recording), *_delays(one, recording, meter)]
            for one in statuses
        ]
    how = "One process" if options.composed else "Separate processes"
    print_table(f"{how} over DDS, in real time", rows, _NODES + _DELAYS)
    rows = [[_label(name), *_costs(name, statuses, meter)] for name in nodes.ids]
    print_table("Each process with its workers", rows, _PROCESSES)
    if len(meter.usage.get("player", ())) >= _LONG:
        _print_memory(meter.usage)
    for one in statuses:
        say(f"{one.node}: {one.message}")


def _idle(options: Namespace, names: list[str], scratch: Path) -> None:
    from tracking_nodes.benchmarks.live.idle import measure_idle

    with _started(names, scratch, options.composed) as (graph, nodes):
        nodes.await_start()
        idle = measure_idle(graph, nodes.ids, len(names))
    rows = [[_label(name), f"{share:.1%}"] for name, share in idle.shares.items()]
    print_table(f"Idle, /clock at {idle.rate:.0f} Hz", rows, _PROCESSES[:2])


@contextmanager
def _started(
    names: list[str], scratch: Path, composed: bool
) -> Iterator[tuple["LocalGraph", "LiveNodes"]]:
    from tracking_nodes.ros.live_nodes import LiveNodes
    from tracking_nodes.ros.local_graph import LocalGraph

    with closing(LocalGraph(scratch / "logs")) as graph:
        yield graph, LiveNodes(graph, names, scratch / _PARAMETERS, composed=composed)


def _open(name: str, camera_rate: int | None) -> Source:
    if not camera_rate:
        return open_source(name)
    drive = DRIVES[chosen([name], DRIVES, "simulated drive")[0]]
    return Simulation(replace(drive, rig=replace(drive.rig, rate=camera_rate)))


def _topics(source: Source, given: Sequence[str] | None) -> list[str]:
    readable = [name for name, topic in source.topics.items() if topic.kind]
    wanted = [absolute_topic(name) for name in given or readable]
    for name in wanted:
        if name not in readable:
            raise ParameterError(f"{source.name} has no topic {name}; {suggest(name, readable)}")
    return wanted


def _counts(status: Status, recording: Source) -> list[object]:
    if status.node not in registry.CAPABILITIES:
        return ["-"] * 5
    sent = readings_sent(status, recording)
    handled, dropped = int(status.values["frames"]), int(status.values["dropped"])
    share = f"{handled / max(sent or handled + dropped, 1):.1%}"
    return [sent or "-", handled, dropped, share, f"{float(status.values['cpu_ms_mean']):.1f}"]


def _delays(status: Status, recording: Source, meter: "Meter") -> list[str]:
    if not len(delays := meter.delays(status.node)):
        return ["-"] * len(_DELAYS)
    delays -= _sweep_seconds(status, recording)
    return [f"{1000 * value:.0f}" for value in np.percentile(delays, (50, 95))]


def _sweep_seconds(status: Status, recording: Source) -> float:
    """From a sweep's stamp to its last point, for a node whose steps those sweeps start."""
    trigger = registry.capability(status.node).INPUTS[0]
    topic = status.values[f"{trigger.name}.topic"]
    if trigger.kind is not Cloud or topic not in recording.topics:
        return 0.0
    times = read_sweep(cast(Cloud, next(recording.read([topic])).decode(Cloud))).times
    return 0.0 if times is None else float(times.max(initial=0))


def _costs(process: str, statuses: list[Status], meter: "Meter") -> list[str]:
    """CPU outside the steps is for each reading that could start one, in the busiest node."""
    usage = meter.usage.get(process, [])
    figures = [s.values for s in statuses if s.node in process.split(",") and "frames" in s.values]
    steps = sum(int(one["frames"]) * float(one["cpu_ms_mean"]) for one in figures)
    readings = max((int(one["frames"]) + int(one["dropped"]) for one in figures), default=0)
    return [
        f"{usage[-1].share(usage[0]):.0%}" if len(usage) > 1 else "-",
        f"{(1000 * meter.total_cpu[process] - steps) / readings:.2f}"
        if usage and readings
        else "-",
        f"{max(one.megabytes for one in usage):.0f}" if usage else "-",
        f"{meter.pss[process]:.0f}" if process in meter.pss else "-",
    ]


def _label(process: str) -> str:
    return "composed" if "," in process else process


def _print_memory(usage: Mapping[str, Sequence["Usage"]]) -> None:
    rows = []
    for node, samples in usage.items():
        parts = np.array_split([one.megabytes for one in samples], _PARTS)
        rows.append([_label(node), *(f"{np.median(part):.1f}" for part in parts)])
    minutes = (usage["player"][-1].wall - usage["player"][0].wall) / 60 / _PARTS
    ends = [f"To minute {minutes * part:.0f}" for part in range(1, _PARTS + 1)]
    print_table("Median memory (MB)", rows, ["Node", *ends])
