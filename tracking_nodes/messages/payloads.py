"""Private payloads in std_msgs/UInt8MultiArray, which no viewer mistakes for a sensor's data.

That type has no header, so the bytes begin with a mark, the stamp and the frame.
"""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.readings import Payload, Reading
from tracking_nodes.messages.fields import Message

PAYLOAD_TYPE = "std_msgs/msg/UInt8MultiArray"

_MARK = b"tracking_nodes\0\1"
_HEADER = struct.Struct(f"<{len(_MARK)}sqHI")
"""The mark, the stamp, and the lengths of the frame and of the data."""


def read_payload(message: Any) -> Payload:
    content = bytes(message.data)
    if len(content) < _HEADER.size or not content.startswith(_MARK):
        raise DataError("the message is not from a node of this package; check the remapping")
    _, stamp, frame_length, length = _HEADER.unpack_from(content)
    start = _HEADER.size + frame_length
    if len(content) != start + length:
        raise DataError("the message is cut short or damaged; check the recording")
    return Payload(stamp, content[_HEADER.size : start].decode(errors="replace"), content[start:])


def payload_message(payload: Payload) -> Message:
    frame = payload.frame.encode()
    header = _HEADER.pack(_MARK, payload.stamp, len(frame), len(payload.data))
    return Message(PAYLOAD_TYPE, {"data": np.frombuffer(header + frame + payload.data, np.uint8)})


def is_payload(decode: Callable[[type[Reading]], Reading]) -> bool:
    """Whether a recorded message of the type that carries payloads is one."""
    try:
        decode(Payload)
    except DataError:
        return False
    return True
