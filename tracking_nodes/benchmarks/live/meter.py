"""Watches live nodes from outside: their processes' CPU and memory, and their delay."""

import struct
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import psutil

from tracking_nodes import registry
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes, Boxes3D, Imu, Odometry, PoseEstimate
from tracking_nodes.messages.convert import message_type
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.local_graph import LocalGraph

_ANSWERS = (Boxes, PoseEstimate, Imu, Odometry, Boxes3D)
"""The kinds of output whose delay is measured. Of a node's several, the last here counts."""


class Usage(NamedTuple):
    """Of a process with its workers."""

    wall: float
    cpu: float
    megabytes: float

    def share(self, earlier: "Usage") -> float:
        """Of a core, since then."""
        return (self.cpu - earlier.cpu) / (self.wall - earlier.wall)


def usage_of(pid: int) -> Usage:
    family = _family(pid)
    cpu = sum(sum(one.cpu_times()[:4]) for one in family)
    return Usage(time.monotonic(), cpu, sum(one.memory_info().rss for one in family) / 1e6)


def _family(pid: int) -> list[psutil.Process]:
    own = psutil.Process(pid)
    return [own, *own.children(recursive=True)]


class Meter:
    def __init__(
        self, graph: LocalGraph, nodes: Collection[str], processes: Mapping[str, int]
    ) -> None:
        """`processes` gives ids by name, and may gain more later."""
        self.usage: dict[str, list[Usage]] = {}
        """At the player's first tick, and once a second while it plays."""
        self.total_cpu: dict[str, float] = {}
        """Seconds from the player's first tick to `finish`."""
        self.pss: dict[str, float] = {}
        """Megabytes at `finish`, with each shared page divided among the processes that map it."""
        self._processes = processes
        self._heard: dict[str, list[tuple[int, float]]] = {}
        self._listen(graph, "player", "/clock", "rosgraph_msgs/msg/Clock")
        for node in registry.CAPABILITIES.keys() & nodes:
            answers = [one for one in registry.capability(node).OUTPUTS if one.kind in _ANSWERS]
            if answer := max(answers, key=lambda one: _ANSWERS.index(one.kind), default=None):
                self._listen(graph, node, answer.topic, message_type(answer.kind))
        self._sampled = -np.inf

    def finish(self) -> None:
        """Call it when the nodes have handled everything, and still run."""
        for name in self.usage.keys() - {"player"}:
            pid = self._processes[name]
            self.total_cpu[name] = usage_of(pid).cpu - self.usage[name][0].cpu
            self.pss[name] = sum(one.memory_full_info().pss for one in _family(pid)) / 1e6

    def delays(self, node: str) -> Array:
        """Seconds from each output's stamp, by the player's clock, to its arrival here."""
        if not (self._heard.get(node) and self._heard["player"]):
            return np.zeros(0)
        (ticks, ticked), (stamps, arrived) = (np.array(self._heard[n]).T for n in ("player", node))
        # The player's clock never runs ahead, so a tick that lags more than a later one was only
        # sent or heard late.
        lags = np.minimum.accumulate((ticked - (ticks - ticks[0]) / SECOND)[::-1])[::-1]
        last = np.maximum(np.searchsorted(ticks, stamps, "right") - 1, 0)
        return arrived - lags[last] - (stamps - ticks[0]) / SECOND

    def _listen(self, graph: LocalGraph, node: str, topic: str, type_name: str) -> None:
        self._heard[node] = []
        hear = partial(self._hear, node)
        graph.node.create_subscription(message_class(type_name), topic, hear, 100, raw=True)

    def _hear(self, node: str, message: bytes) -> None:
        """Each of these messages begins with its stamp. Decoding the rest would load the cores."""
        seconds, nanoseconds = struct.unpack_from("<iI", message, 4)
        self._heard[node].append((seconds * SECOND + nanoseconds, time.monotonic()))
        if node == "player" and time.monotonic() - self._sampled >= 1:
            self._sample()

    def _sample(self) -> None:
        self._sampled = time.monotonic()
        for name, pid in self._processes.items():
            with suppress(psutil.NoSuchProcess):
                if (usage := usage_of(pid)).megabytes:
                    self.usage.setdefault(name, []).append(usage)
