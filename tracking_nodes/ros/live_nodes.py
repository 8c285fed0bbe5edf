"""Live processes: starts the nodes, plays a recording to them, and hears them out."""

import signal
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from subprocess import Popen

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.messages.diagnostics import DIAGNOSTICS_TYPE, Status, read_statuses
from tracking_nodes.ros.local_graph import NODE_MAIN, LocalGraph
from tracking_nodes.sources.source import Source
from tracking_nodes.terminal import progress

_PATIENCE = 240.0
"""A first start compiles every kernel, in several processes at once."""


class LiveNodes:
    def __init__(
        self,
        graph: LocalGraph,
        nodes: Collection[str],
        parameters: Path,
        launcher: Sequence[str] = NODE_MAIN,
        composed: bool = False,
    ) -> None:
        """`launcher` is the module that starts each process, and its first arguments."""
        self.statuses: dict[str, Status] = {}
        """Each node's last."""
        self._graph, self._nodes = graph, list(nodes)
        self._reports = graph.listen("diagnostics", DIAGNOSTICS_TYPE)
        common = ("--params-file", str(parameters), "-p", "use_sim_time:=true")
        self._processes: dict[str, Popen[bytes]] = {
            name: graph.start_node(name, *common, launcher=launcher)
            for name in ([",".join(nodes)] if composed else nodes)
        }
        self.ids = {node: process.pid for node, process in self._processes.items()}
        """Of the processes, by their nodes' names. The player's is added when it starts."""

    def await_start(self) -> None:
        # Hearing from the nodes shows that they know this listener, so no early result is missed.
        with progress("Starting the nodes"):
            if not self._graph.wait(self._all_reported, _PATIENCE):
                raise ExpectedError(
                    "the nodes cannot be heard over DDS; is the loopback interface up?"
                )

    def play(self, recording: Source, *rules: str) -> None:
        """`rules` set the player's parameters. Returns when the nodes have counted every frame."""
        self.await_start()
        seconds = (recording.end - recording.start) / SECOND
        rules = f"source:={recording.name}", f"wait_for:={self._nodes}", *rules
        words = (word for rule in rules for word in ("-p", rule))
        player = self._processes["player"] = self._graph.start_node("player", *words)
        self.ids["player"] = player.pid
        with progress("Playing over DDS") as advance:

            def played() -> bool:
                if self._all_reported() and "player" in self.statuses:
                    advance(float(self.statuses["player"].values["position"]) / seconds)
                return player.poll() == 0

            self._until(played, 2 * seconds + _PATIENCE)
        for node in self._nodes:
            del self.statuses[node]
        self._until(self._all_reported, _PATIENCE)

    def stop(self) -> None:
        """Lets each node finish its work, which may take longer than `LocalGraph.close` waits."""
        for name in self._processes.keys() - {"player"}:
            self._processes[name].send_signal(signal.SIGINT)
        self._until(
            lambda: (
                self._all_reported() and all(one.poll() == 0 for one in self._processes.values())
            ),
            _PATIENCE,
        )

    def _until(self, condition: Callable[[], bool], seconds: float) -> None:
        if not self._graph.wait(condition, seconds):
            said = " | ".join(status.message for status in self.statuses.values()) or "nothing"
            raise ExpectedError(f"the run did not finish; the nodes say: {said}")

    def _all_reported(self) -> bool:
        for name, process in self._processes.items():
            if process.poll():
                words = self._graph.log(process).strip().rpartition("\n")[2]
                raise ExpectedError(f"{name} stopped with status {process.returncode}: {words}")
        while self._reports:
            self.statuses.update((one.node, one) for one in read_statuses(self._reports.pop(0)))
        return all(node in self.statuses for node in self._nodes)
