"""`tracking-nodes bench live`."""

import importlib.util
import signal
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from tracking_nodes import registry
from tracking_nodes.core.errors import ExpectedError, ParameterError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.messages.diagnostics import Status
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.replay.counts import readings_sent
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.repeated import Repeated
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.parameter_file import write_parameter_file
from tracking_nodes.terminal import print_table, say

if TYPE_CHECKING:
    from tracking_nodes.benchmarks.live.meter import Meter, Usage

_COLUMNS = ("Node", "Sent by player", "Handled", "Dropped", "Share", "CPU a step (ms)")
_MEASURED = ("Of a core", "Memory (MB)", "Latency (ms)", "95th percentile")
_LONG, _PARTS = 300, 6
"""A run of so many seconds gets a table of its memory over time."""


def run(options: Namespace) -> int:
    if importlib.util.find_spec("rclpy") is None:
        raise ExpectedError("this benchmark needs ROS 2: source a distro, or use the .venv of make")
    from tracking_nodes.benchmarks.live.meter import Meter
    from tracking_nodes.ros.live_nodes import LiveNodes
    from tracking_nodes.ros.local_graph import LocalGraph

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    values = gather(specs_of(options.nodes), options.params, options.assignments)
    with draft_folder() as scratch:
        bag, parameters = (scratch / "recording"), (scratch / "parameters.yaml")
        write_parameter_file(parameters, values)
        with closing(open_source(options.source)) as source:
            # Raw, as a driver sends them, so that the player takes little of the processor.
            record(source, _topics(source, options.topics), bag, compress=False)
        with (
            closing(Repeated(open_source(bag), options.passes)) as recording,
            closing(LocalGraph(bag / "logs")) as graph,
        ):
            nodes = LiveNodes(graph, values, parameters)
            meter = Meter(graph, nodes.ids)
            nodes.play(recording, f"passes:={options.passes}")
    rows = [
        [node, *_counts(nodes.statuses.get(node), recording), *_measures(meter, node)]
        for node in (*values, "player")
    ]
    print_table("Separate processes over DDS, in real time", rows, _COLUMNS + _MEASURED)
    if len(meter.usage.get("player", ())) >= _LONG:
        _print_memory(meter.usage)
    for node in values:
        say(f"{node}: {nodes.statuses[node].message}")
    return 0


def _topics(source: Source, chosen: Sequence[str] | None) -> list[str]:
    readable = [name for name, topic in source.topics.items() if topic.kind]
    wanted = [absolute_topic(name) for name in chosen or readable]
    for name in wanted:
        if name not in readable:
            raise ParameterError(f"{source.name} has no topic {name}; {suggest(name, readable)}")
    return wanted


def _counts(status: Status | None, recording: Source) -> list[object]:
    if not status or status.node not in registry.CAPABILITIES:
        return ["-"] * 5
    sent = readings_sent(status, recording)
    handled, dropped = int(status.values["frames"]), int(status.values["dropped"])
    share = f"{handled / max(sent or handled + dropped, 1):.1%}"
    return [sent or "-", handled, dropped, share, f"{float(status.values['cpu_ms_mean']):.1f}"]


def _measures(meter: "Meter", node: str) -> list[str]:
    cells, usage = ["-"] * 4, meter.usage.get(node, [])
    if len(usage) > 1:
        cells[0] = f"{(usage[-1].cpu - usage[0].cpu) / (usage[-1].wall - usage[0].wall):.0%}"
    if usage:
        cells[1] = f"{max(one.megabytes for one in usage):.0f}"
    if node != "player" and len(delays := meter.delays(node)):
        cells[2:] = (f"{1000 * value:.0f}" for value in np.percentile(delays, (50, 95)))
    return cells


def _print_memory(usage: Mapping[str, Sequence["Usage"]]) -> None:
    rows = []
    for node, samples in usage.items():
        parts = np.array_split([one.megabytes for one in samples], _PARTS)
        rows.append([node, *(f"{np.median(part):.1f}" for part in parts)])
    minutes = (usage["player"][-1].wall - usage["player"][0].wall) / 60 / _PARTS
    ends = [f"To minute {minutes * part:.0f}" for part in range(1, _PARTS + 1)]
    print_table("Median memory (MB)", rows, ["Node", *ends])
