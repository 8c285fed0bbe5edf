"""Outgoing messages as plain nested fields, and the header that they share.

rclpy's message classes and a bag's have the same fields but different constructors. Conversions
write a `Message`; `ros.build` and `messages.cdr` turn that into either kind, with each number
in its declared type. Incoming messages of both kinds are read by attribute.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tracking_nodes.core.arrays import Array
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
    x, y, z = xyz
    return {"x": x, "y": y, "z": z}


class Vectors:
    """The value of a `Point[]` field, from (n, 3). A bag takes the array without a loop."""

    def __init__(self, xyz: Array) -> None:
        self.xyz = xyz

    def __len__(self) -> int:
        return len(self.xyz)

    def __iter__(self) -> Iterator[Fields]:
        return map(vector_fields, self.xyz.tolist())


def frame_name(name: str) -> str:
    """ROS 1 allowed a leading slash, which tf2 refuses."""
    return name.lstrip("/")


def absolute_topic(name: str) -> str:
    return f"/{name.lstrip('/')}"


def read_header(message: Any) -> tuple[int, str]:
    header = message.header
    return header.stamp.sec * SECOND + header.stamp.nanosec, frame_name(header.frame_id)
