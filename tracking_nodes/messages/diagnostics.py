"""diagnostic_msgs/DiagnosticArray, with one status per node."""

from typing import Any, NamedTuple

from tracking_nodes.core.diagnostics import Level
from tracking_nodes.messages.fields import Message, time_fields

DIAGNOSTICS_TYPE = "diagnostic_msgs/msg/DiagnosticArray"


class Status(NamedTuple):
    node: str
    level: Level
    message: str
    values: dict[str, str]


def diagnostics_message(status: Status, stamp: int) -> Message:
    fields = {
        "name": status.node,
        "hardware_id": "tracking_nodes",
        "level": status.level,
        "message": status.message,
        "values": [{"key": key, "value": value} for key, value in status.values.items()],
    }
    return Message(DIAGNOSTICS_TYPE, {"header": {"stamp": time_fields(stamp)}, "status": [fields]})


def read_statuses(message: Any) -> list[Status]:
    return [
        Status(one.name, _level(one.level), one.message, {v.key: v.value for v in one.values})
        for one in message.status
    ]


def _level(level: bytes | int) -> Level:
    """rclpy gives a byte as bytes, and a bag gives it as a number."""
    return Level(level if isinstance(level, int) else level[0])
