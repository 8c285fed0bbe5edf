"""sensor_msgs/LaserScan."""

import math
from typing import Any

import numpy as np

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.limits import check_rays
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.messages.fields import Message, header_fields, read_header

_SHARED = ("angle_min", "angle_increment", "time_increment", "range_min", "range_max")


def read_scan(message: Any) -> Scan:
    check_rays(len(message.ranges))
    if not math.isfinite(message.angle_min + message.angle_increment):
        raise DataError("the scan's angle_min or angle_increment is not finite")
    if len(message.ranges) > 1 and not 0 < abs(message.angle_increment) < math.tau:
        raise DataError(
            f"the scan's angle_increment is {message.angle_increment:g} rad; check its driver"
        )
    return Scan(
        *read_header(message),
        np.array(message.ranges, np.float32),
        *(float(getattr(message, name)) for name in _SHARED),
    )


def scan_message(scan: Scan) -> Message:
    fields = {
        "header": header_fields(scan),
        "angle_max": scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment,
        "ranges": scan.ranges,
        **{name: getattr(scan, name) for name in _SHARED},
    }
    return Message("sensor_msgs/msg/LaserScan", fields)
