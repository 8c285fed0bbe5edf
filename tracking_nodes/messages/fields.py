"""Outgoing messages as plain nested fields, and the header that they share.

rclpy's message classes and a bag's have the same fields but different constructors. Conversions
write a `Message`; `ros.build` and `messages.cdr` turn that into either kind, with each number
in its declared type. Incoming messages of both kinds are read by attribute.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Reading

Fields = dict[str, Any]


class Message(NamedTuple):
    type: str
    fields: Fields
    """A field that is left out takes its default."""


def time_fields(stamp: int) -> Fields:
    if abs(stamp) >= 2**31 * SECOND:
        raise DataError(f"the stamp {stamp // SECOND} s is beyond ROS time; check the offsets")
    return {"sec": stamp // SECOND, "nanosec": stamp % SECOND}


def header_fields(reading: Reading) -> Fields:
    return {"stamp": time_fields(reading.stamp), "frame_id": reading.frame}


def vector_fields(xyz: Iterable[float]) -> Fields:
    return dict(zip("xyz", xyz, strict=True))


def frame_name(name: str) -> str:
    """ROS 1 allowed a leading slash, which tf2 refuses."""
    return name.lstrip("/")


def absolute_topic(name: str) -> str:
    return f"/{name.lstrip('/')}"


def read_header(message: Any) -> tuple[int, str]:
    header = message.header
    return header.stamp.sec * SECOND + header.stamp.nanosec, frame_name(header.frame_id)
