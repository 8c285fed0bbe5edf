"""Puts the nodes' diagnostics in the result bag, as often as live nodes publish them."""

from collections.abc import Sequence

from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.messages import cdr
from tracking_nodes.messages.diagnostics import Status, diagnostics_message
from tracking_nodes.replay.chain import ReplayNode
from tracking_nodes.replay.view.outputs import DIAGNOSTICS
from tracking_nodes.storage.bag_writer import BagWriter


class DiagnosticsLog:
    def __init__(self, nodes: Sequence[ReplayNode], start: int) -> None:
        self._nodes, self._last = nodes, start

    def record(self, bag: BagWriter, time: int, final: bool) -> None:
        if final or abs(time - self._last) >= SECOND:
            self._last = time
            for node in self._nodes:
                message = diagnostics_message(_status(node), max(time, 0))
                bag.write_serialized(DIAGNOSTICS, message.type, cdr.serialize(message), time)


def _status(node: ReplayNode) -> Status:
    """Without CPU times, so that the bag is the same every time."""
    pipeline = node.pipeline
    found = sorted(pipeline.input_diagnostics() + pipeline.diagnostics(), key=lambda d: -d.level)
    values = pipeline.summary() | pipeline.capability.figures()
    return Status(
        node.name,
        found[0].level if found else Level.OK,
        " | ".join(one.in_replay or one.text for one in found) or "ok",
        {name: str(value) for name, value in values.items() if not name.startswith("cpu_")},
    )
