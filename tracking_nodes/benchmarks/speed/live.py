"""Runs a trial as a real node, fed by `player` over DDS on loopback."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import psutil

from tracking_nodes import registry
from tracking_nodes.benchmarks.speed.cases import Trial
from tracking_nodes.benchmarks.speed.process import Cost, MemoryWatch, ended_seconds
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.messages.convert import message_type
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.live_nodes import LiveNodes
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.source import Topic

_PATIENCE = 60.0
_LEAST_HANDLED = 0.9
"""A smaller share of the readings would flatter the node. TF may not cover the last few."""
_LONGEST_PASS = 4.0
"""Seconds. A longer recording is played faster, so that little of a start is spent waiting."""


def as_node(trial: Trial, readings: int) -> Cost:
    """In lock step, so that it handles every reading. A step includes its messages."""
    with _graph(trial) as (graph, _), open_source(trial.bag) as recording:
        nodes = LiveNodes(graph, [trial.node], trial.parameter_file)
        process = psutil.Process(nodes.ids[trial.node])
        with MemoryWatch(process.pid) as memory:
            nodes.await_start()
            started = _cpu_seconds(process)
            nodes.play(recording, "lock_step:=true", "rate:=0.0")
            played, before = _cpu_seconds(process), ended_seconds()
            nodes.stop()
    status = nodes.statuses[trial.node]
    if (handled := int(status.values["frames"])) < _LEAST_HANDLED * readings:
        raise ExpectedError(f"it handled only {handled} of {readings} readings: {status.message}")
    return Cost(ended_seconds() - before, memory.megabytes, 1000 * (played - started) / readings)


def start_seconds(trial: Trial) -> float:
    """Wall time from starting a node, whose driver is already running, to its first output."""
    with _graph(trial) as (graph, outputs), open_source(trial.bag) as recording:
        rate = max((recording.end - recording.start) / SECOND / _LONGEST_PASS, 1.0)
        rules = f"source:={trial.bag}", f"rate:={rate}", "loop:=true", "wait_for:=[watcher]"
        _start_driver(graph, rules, recording.topics[trial.topics[0]])
        began = time.monotonic()
        node = graph.start_node(trial.node, "--params-file", str(trial.parameter_file))
        graph.wait(lambda: outputs or node.poll() is not None, _PATIENCE)
        if not outputs:
            said = graph.log(node).strip().rpartition("\n")[2]
            raise ExpectedError(f"nothing came on {trial.case.output}: {said}")
        return outputs[0] - began


@contextmanager
def _graph(trial: Trial) -> Iterator[tuple[LocalGraph, list[float]]]:
    """With the times at which outputs arrive. A node makes one only if somebody listens."""
    kinds = {one.topic: one.kind for one in registry.capability(trial.node).OUTPUTS}
    kind, arrivals = message_class(message_type(kinds[trial.case.output])), []
    with closing(LocalGraph(trial.parameter_file.with_name("logs"))) as graph:
        graph.node.create_subscription(
            kind, trial.case.output, lambda _: arrivals.append(time.monotonic()), 10, raw=True
        )
        yield graph, arrivals


def _start_driver(graph: LocalGraph, rules: tuple[str, ...], topic: Topic) -> None:
    """`player` waits for a subscriber, so this one takes a message and leaves."""
    heard: list[bytes] = []
    kind = message_class(topic.type)
    subscription = graph.node.create_subscription(kind, topic.name, heard.append, 1, raw=True)
    graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    if not graph.wait(lambda: heard, _PATIENCE):
        raise ExpectedError("player cannot be heard over DDS; is the loopback interface up?")
    graph.node.destroy_subscription(subscription)


def _cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(one.cpu_times()[:4]) for one in (process, *process.children(recursive=True)))
