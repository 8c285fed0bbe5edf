"""Runs a part of the demo as separate processes over DDS."""

import pickle
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import EVENT_QUEUE
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.demo import recorded_node
from tracking_nodes.demo.recorded_node import Recorded
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.diagnostics import Status
from tracking_nodes.replay.counts import readings_sent
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results_folder import BAG, PARAMETERS
from tracking_nodes.replay.tree_replay import tree_section
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.live_nodes import LiveNodes
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.parameter_file import write_parameter_file


def run_live(
    recording: Source,
    values: Mapping[str, Mapping[str, Any]],
    folder: Path,
    scratch: Path,
    rate: float,
) -> Outcome:
    names = [name for name in values if name in registry.CAPABILITIES]
    outputs = [one for name in names for one in registry.capability(name).OUTPUTS]
    latched = [f"/{one.topic}" for one in outputs if one.latched]
    write_parameter_file(scratch / PARAMETERS, values)
    with closing(BagWriter(folder / BAG, latched=latched)) as bag:
        with closing(LocalGraph(folder / "logs")) as graph:
            _record(graph, outputs, bag, recording.start)
            launcher = recorded_node.__name__, str(folder), str(scratch)
            nodes = LiveNodes(graph, values, scratch / PARAMETERS, launcher)
            # In lock step a slow machine takes longer, where it would otherwise skip frames.
            nodes.play(recording, f"rate:={rate}", "lock_step:=true")
            statuses = dict(nodes.statuses)
            nodes.stop()
        recorded = {
            name: Recorded(*pickle.loads((scratch / f"{name}.pickle").read_bytes()))
            for name in names
        }
        for one in recorded.values():
            for topic, reading in one.views.items():
                bag.write(f"/{topic}", reading, recording.end)
    return _outcome(values, recorded, statuses, recording)


def _record(graph: LocalGraph, outputs: Sequence[Output[Any]], bag: BagWriter, start: int) -> None:
    """All that comes over DDS, but for pictures and views, which would load the nodes."""
    ticks = graph.listen("/clock", "rosgraph_msgs/msg/Clock")

    def write(topic: str, type_name: str, data: bytes) -> None:
        now = ticks[-1].clock.sec * SECOND + ticks[-1].clock.nanosec if ticks else start
        bag.write_serialized(f"/{topic}", type_name, data, now)

    kinds = {
        one.topic: one.kind
        for one in outputs
        if not one.latched and one.depth > FOR_DISPLAY and one.kind not in (Image, Depth)
    }
    for topic, kind in kinds.items():
        name = message_type(kind)
        graph.node.create_subscription(
            message_class(name), topic, partial(write, topic, name), EVENT_QUEUE, raw=True
        )


def _outcome(
    values: Mapping[str, Mapping[str, Any]],
    recorded: Mapping[str, Recorded],
    statuses: Mapping[str, Status],
    recording: Source,
) -> Outcome:
    summary = {name: one.figures for name, one in recorded.items()}
    for name, figures in summary.items():
        # Messages that were lost before the node are dropped too.
        sent = readings_sent(statuses[name], recording)
        figures["dropped"] = max(figures["dropped"], sent - figures["frames"])
    sections = {name: one.section for name, one in recorded.items()}
    if tree := statuses.get("tf_tree"):
        summary["tf_tree"] = {"problems": [tree.message] if tree.level else []}
        parents = {k.split()[-1]: v for k, v in tree.values.items() if k.startswith("parent of ")}
        sections["tf_tree"] = tree_section(parents)
    notes = [f"{name}: {note}" for name, one in recorded.items() for note in one.notes]
    notes += [f"{one.node}: {one.message}" for one in statuses.values() if one.level]
    results = {name: one.results for name, one in recorded.items()}
    return Outcome(values, summary, sections, results, notes)
