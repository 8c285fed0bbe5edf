"""`tracking-nodes bench live`."""

import importlib.util
import signal
import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from tracking_nodes.cli.recording import record
from tracking_nodes.cli.terminal import print_table, say
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stream.inputs import Role
from tracking_nodes.messages.diagnostics import Status
from tracking_nodes.replay.capabilities import CAPABILITIES
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.parameter_file import write_parameter_file

_COLUMNS = ("Node", "Sent by player", "Handled", "Dropped", "CPU a step (ms)", "95th percentile")


def run(options: Namespace) -> int:
    if importlib.util.find_spec("rclpy") is None:
        raise ExpectedError("this benchmark needs ROS 2: source a distro, or use the .venv of make")
    from tracking_nodes.cli.live_graph import LiveNodes
    from tracking_nodes.ros.local_graph import LocalGraph

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    values = gather(specs_of(options.nodes), options.params, options.assignments)
    with tempfile.TemporaryDirectory(prefix="tracking_nodes_") as scratch:
        bag, parameters = Path(scratch, "recording"), Path(scratch, "parameters.yaml")
        write_parameter_file(parameters, values)
        with closing(open_source(options.source)) as source:
            # Raw, as a driver sends them, so that the player takes little of the processor.
            topics = [name for name, topic in source.topics.items() if topic.kind]
            record(source, topics, bag, compress=False)
        with closing(open_source(bag)) as recording, closing(LocalGraph(bag / "logs")) as graph:
            nodes = LiveNodes(graph, values, parameters)
            nodes.play(recording)
            statuses = [nodes.statuses[name] for name in values]
            rows = [_cells(one, recording) for one in statuses if one.node in CAPABILITIES]
    print_table("Separate processes over DDS, in real time", rows, _COLUMNS)
    for status in statuses:
        say(f"{status.node}: {status.message}")
    return 0


def _cells(status: Status, recording: Source) -> list[object]:
    inputs = CAPABILITIES[status.node].CAPABILITY.INPUTS
    names = (status.values.get(f"{one.name}.topic") for one in inputs if one.role is Role.TRIGGER)
    counts = [recording.topics[name].count for name in names if name in recording.topics]
    # Triggers that are required stand in for each other, and only the first is used.
    sent = sum(counts[:1] if inputs[0].required else counts)
    figures = (status.values[key] for key in ("frames", "dropped", "cpu_ms_mean", "cpu_ms_p95"))
    return [status.node, sent or "-", *figures]
