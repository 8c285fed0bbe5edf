"""sensor_msgs/PointCloud2, with any fields, padding and byte order."""

from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.limits import check_points
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.messages.fields import Fields, Message, header_fields, read_header

_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8", "b1"), 1))


def read_cloud(message: Any) -> Cloud:
    check_points(message.width * message.height)
    # PCL names its padding "_".
    fields = [field for field in message.fields if field.name not in ("", "_")]
    # A field of a type yet to come is no reason to refuse the others.
    fields = [
        field for field in fields if field.datatype in _TYPES or field.name in ("x", "y", "z")
    ]
    names = [field.name for field in fields]
    if not {"x", "y", "z"} <= set(names):
        raise DataError(f"the cloud lacks x, y or z; its fields are {', '.join(names) or 'none'}")
    if any(field.count > 1 for field in fields if field.name in ("x", "y", "z")):
        raise DataError("the cloud's x, y and z must each be one number; check their count")
    order = ">" if message.is_bigendian else "<"
    try:
        # NumPy checks neither of these soundly, and would read other memory.
        end = max(f.offset + max(f.count, 1) * int(_TYPES[f.datatype][1]) for f in fields)
        if end > message.point_step or len(message.data) < message.width * message.height:
            raise ValueError
        layout = np.dtype(
            {
                "names": names,
                "formats": [
                    (order + _TYPES[f.datatype], (f.count,) if f.count > 1 else ()) for f in fields
                ],
                "offsets": [field.offset for field in fields],
                "itemsize": message.point_step,
            }
        )
        row_step = max(message.row_step, message.width * message.point_step)
        shape, strides = (message.height, message.width), (row_step, message.point_step)
        points: Array = np.ndarray(shape, layout, message.data, strides=strides)
    except (KeyError, OverflowError, TypeError, ValueError):
        raise DataError(
            f"a cloud of {message.width}x{message.height} points does not fit its fields, its "
            f"point_step of {message.point_step} and {len(message.data)} bytes of data"
        ) from None
    return Cloud(*read_header(message), _packed(points).ravel())


def _packed(points: Array) -> Array:
    """A copy in this machine's byte order, without padding."""
    layout = repack_fields(points.dtype).newbyteorder("=")
    if layout != points.dtype:
        return points.astype(layout)
    # NumPy would copy field by field, several times slower.
    return points.view(f"V{layout.itemsize}").copy().view(layout)


def cloud_message(cloud: Cloud) -> Message:
    points = np.ascontiguousarray(cloud.points)
    fields = {
        "header": header_fields(cloud),
        "height": 1,
        "width": len(points),
        "fields": point_fields(points.dtype),
        "point_step": points.itemsize,
        "row_step": points.nbytes,
        "data": points.view(np.uint8),
    }
    return Message("sensor_msgs/msg/PointCloud2", fields)


def point_fields(layout: np.dtype[Any]) -> list[Fields]:
    numbers = {name: number for number, name in _TYPES.items()}
    return [
        {
            "name": name,
            "offset": offset,
            "datatype": numbers[kind.base.str[1:]],
            "count": kind.itemsize // kind.base.itemsize,
        }
        for name, (kind, offset, *_) in (layout.fields or {}).items()
    ]
