"""Livox's own CustomMsg, which its drivers send by default, as a cloud."""

import struct

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.limits import check_points
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.messages.fields import frame_name

LIVOX_TYPES = tuple(
    f"{package}/msg/CustomMsg"
    for package in (
        "livox_ros_driver",
        "livox_ros_driver2",
        "livox_ros2_driver",
        "livox_interfaces",
    )
)

_POINT = np.dtype(
    [("offset_time", "<u4"), *((axis, "<f4") for axis in "xyz")]
    + [(name, "u1") for name in ("intensity", "tag", "line")]
)
_BODY = struct.Struct("<Q8xI")
"""timebase; point_num, lidar_id and three spare bytes; the length of points."""


def read_livox(data: bytes, ros1: bool) -> Cloud:
    """From the bytes, since an object for each of 20,000 points would take longer than a sweep."""
    try:
        # The four bytes before the stamp are CDR's encapsulation, or ROS 1's seq.
        seconds, nanoseconds, length = struct.unpack_from("<iII", data, 4)
        frame = data[16 : 16 + length].rstrip(b"\0").decode()
        body = 16 + length if ros1 else 4 + (12 + length + 7) // 8 * 8
        _, count = _BODY.unpack_from(data, body)
        check_points(count)
        step = _POINT.itemsize + (not ros1)
        points: Array = np.zeros(0, _POINT)
        if count:
            points = np.ndarray(count, _POINT, data, body + _BODY.size, step).copy()
    except (struct.error, TypeError, ValueError):
        raise DataError("the message is not a well-formed Livox CustomMsg") from None
    return Cloud(seconds * SECOND + nanoseconds, frame_name(frame), points)
