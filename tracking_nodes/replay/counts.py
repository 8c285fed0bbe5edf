"""How many of a recording's readings were meant for a live node."""

from tracking_nodes import registry
from tracking_nodes.core.stream.inputs import Role
from tracking_nodes.messages.diagnostics import Status
from tracking_nodes.sources.source import Source


def readings_sent(status: Status, recording: Source) -> int:
    """0 for a node that another node feeds."""
    inputs = registry.capability(status.node).INPUTS
    names = (
        status.values.get(f"{one.name}.topic")
        for one in inputs
        if one.role is Role.TRIGGER and status.values.get(f"{one.name}.ignored") != "True"
    )
    counts = [recording.topics[name].count for name in names if name in recording.topics]
    # Triggers that are required stand in for each other, and only the first is used.
    return sum(counts[:1] if inputs[0].required else counts)
