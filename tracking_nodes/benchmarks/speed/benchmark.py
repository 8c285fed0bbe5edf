"""Measures one capability at one size, through each interface in turn."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from tracking_nodes import registry
from tracking_nodes.benchmarks.speed import offline
from tracking_nodes.benchmarks.speed.cases import CASES, Trial
from tracking_nodes.benchmarks.speed.offline import Decoding
from tracking_nodes.benchmarks.speed.peers import PEERS
from tracking_nodes.benchmarks.speed.process import Cost
from tracking_nodes.benchmarks.speed.recordings import SCALES, recorded
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.parameter_file import write_parameter_file

_RUNS = {
    "python": ".benchmarks.speed.offline:from_python",
    "replay": ".benchmarks.speed.offline:in_replay",
    "live": ".benchmarks.speed.live:as_node",
    "peer": ".benchmarks.speed.offline:of_peer",
    "start": ".benchmarks.speed.live:start_seconds",
}
"""By name, because the live ones need ROS."""
PARTS = (*_RUNS, "info")
NEED_ROS = ("live", "start")


@dataclass
class Measured:
    node: str
    size: str
    decoding: Decoding
    costs: dict[str, Cost] = field(default_factory=dict)
    """By part."""
    start: float | None = None
    """Seconds to the live node's first output."""
    failures: dict[str, str] = field(default_factory=dict)
    """By part."""

    @property
    def replay_adds(self) -> float | None:
        """CPU seconds beyond the node's own and the decoder's."""
        if not (cost := self.costs.get("replay")):
            return None
        return cost.seconds - cost.step_ms * self.decoding.readings / 1000 - self.decoding.seconds


def measure(node: str, size: str, parts: Collection[str], bags: Path) -> Measured:
    """A part that fails is noted, so that the others' figures are not lost."""
    case = CASES[node]
    bag = recorded(case.recording, size, bags)
    # Compiles whatever is not yet cached, which would otherwise be counted.
    registry.capability(node).warm_up()
    with draft_folder() as scratch:
        trial = Trial(node, case, bag, case.values(bag, SCALES[size]), scratch / "parameters.yaml")
        write_parameter_file(trial.parameter_file, {node: trial.values})
        found = Measured(node, size, offline.decode(trial))
        for part in (one for one in _RUNS if one in parts and _applies(one, node, size)):
            try:
                if part == "start":
                    found.start = registry.load(_RUNS[part])(trial)
                else:
                    found.costs[part] = registry.load(_RUNS[part])(trial, found.decoding.readings)
            except ExpectedError as error:
                found.failures[part] = str(error)
    return found


def _applies(part: str, node: str, size: str) -> bool:
    if part == "peer":
        return node in PEERS and PEERS[node].installed
    return part != "start" or size == "small"
