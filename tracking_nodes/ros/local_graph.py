"""A ROS graph of its own on loopback, for the demo and the tests. It never joins a robot's."""

import itertools
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.private_node import PrivateNode
from tracking_nodes.ros.transport import PUBLISHER, fast_dds_profile

NODE_MAIN = ("tracking_nodes.nodes.main",)
_DOMAINS = range(215, 233)
"""Rarely used, and their ports lie above Linux's ephemeral range."""
_WAYS_OUT = (
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


class LocalGraph(PrivateNode):
    """Node processes, and a node in this process to watch them. Use with `contextlib.closing`.

    It changes this process's environment, which is where DDS and child processes look.
    """

    def __init__(self, logs: Path) -> None:
        self._claim, domain = _claim_domain()
        for name in _WAYS_OUT:
            os.environ.pop(name, None)
        os.environ.update(
            RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
            ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
            ROS_DOMAIN_ID=str(domain),
            SKIP_DEFAULT_XML_FILE="1",
        )
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        logs.mkdir(parents=True, exist_ok=True)
        self._logs = logs
        self._processes: dict[subprocess.Popen[bytes], Path] = {}
        # It may stand in for a driver.
        with fast_dds_profile(PUBLISHER):
            super().__init__("watcher")

    def start_node(
        self, node: str, *ros_arguments: str, launcher: Sequence[str] = NODE_MAIN
    ) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-m", *launcher, node]
        return self.start(node, [*command, "--ros-args", *ros_arguments])

    def start(self, name: str, command: Sequence[str]) -> "subprocess.Popen[bytes]":
        earlier = sum(log.name.split(".")[0] == name for log in self._processes.values())
        log = self._logs / (f"{name}.{earlier}.log" if earlier else f"{name}.log")
        with log.open("wb") as output:
            process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        self._processes[process] = log
        return process

    def log(self, process: "subprocess.Popen[bytes]") -> str:
        return self._processes[process].read_text(encoding="utf-8", errors="replace")

    def listen(self, topic: str, type_name: str, qos: Any = 100, stride: int = 1) -> list[Any]:
        """A list that fills with every `stride`th message of the topic while this graph waits."""
        messages: list[Any] = []
        numbers = itertools.count()

        def take(message: Any) -> None:
            if next(numbers) % stride == 0:
                messages.append(message)

        self.node.create_subscription(message_class(type_name), topic, take, qos)
        return messages

    def close(self) -> None:
        for process in self._processes:
            process.send_signal(signal.SIGINT)
        for process in self._processes:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        super().close()
        self._claim.close()


def _claim_domain() -> tuple[socket.socket, int]:
    """An abstract socket's name is a lock that ends with its process, however that ends."""
    claim = socket.socket(socket.AF_UNIX)
    for domain in _DOMAINS:
        if str(domain) != os.environ.get("ROS_DOMAIN_ID"):
            try:
                claim.bind(f"\0tracking_nodes.domain.{domain}")
            except OSError:
                continue
            return claim, domain
    claim.close()
    raise ExpectedError("too many demos or tests are running; wait for one to end")
