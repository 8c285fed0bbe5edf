"""What nodes without data cost while a simulator's clock ticks."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from tracking_nodes.benchmarks.live.meter import usage_of
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.messages.cdr import serialize
from tracking_nodes.messages.fields import Message, time_fields
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.local_graph import LocalGraph

RATE = 1000
"""Hz, as Gazebo's clock at its default step."""
_SETTLE, _MEASURE = 1, 5
"""Seconds."""
_PATIENCE = 60.0
_CLOCK = "rosgraph_msgs/msg/Clock"


class Idle(NamedTuple):
    shares: dict[str, float]
    """Of a core, by process."""
    rate: float
    """Hz that the clock reached."""


def measure_idle(graph: LocalGraph, processes: Mapping[str, int], nodes: int) -> Idle:
    publisher = graph.node.create_publisher(message_class(_CLOCK), "/clock", 10)
    if not graph.wait(lambda: publisher.get_subscription_count() >= nodes, _PATIENCE):
        raise ExpectedError("not every node has subscribed to /clock")
    stamps = (number * SECOND // RATE for number in range(1, (_SETTLE + _MEASURE) * RATE + 1))
    ticks = [serialize(Message(_CLOCK, {"clock": time_fields(stamp)})) for stamp in stamps]

    def send(ticks: list[bytes]) -> float:
        began = time.monotonic()
        for number, tick in enumerate(ticks, 1):
            publisher.publish(tick)
            time.sleep(max(began + number / RATE - time.monotonic(), 0))
        return len(ticks) / (time.monotonic() - began)

    send(ticks[: _SETTLE * RATE])
    before = {name: usage_of(pid) for name, pid in processes.items()}
    rate = send(ticks[_SETTLE * RATE :])
    return Idle({name: usage_of(pid).share(before[name]) for name, pid in processes.items()}, rate)
