"""visualization_msgs/MarkerArray."""

from typing import Any, Literal

import numpy as np

from tracking_nodes.core.stream.readings import Marker, Markers
from tracking_nodes.messages.fields import (
    Fields,
    Message,
    Vectors,
    header_fields,
    read_header,
    vector_fields,
)

MARKERS_TYPE = "visualization_msgs/msg/MarkerArray"

_SHAPES: dict[Literal["lines", "points", "text"], int] = {"lines": 5, "points": 8, "text": 9}
_ADD, _DELETE, _DELETE_ALL = 0, 2, 3


def markers_message(markers: Markers) -> Message:
    header = header_fields(markers)
    fields = [{"header": header, "action": _DELETE_ALL}] if markers.complete else []
    fields += [_fields(one, header) for one in markers.markers]
    return Message(MARKERS_TYPE, {"markers": fields})


def read_markers(message: Any) -> Markers:
    """Of a message that `markers_message` made."""
    shapes = {number: shape for shape, number in _SHAPES.items()}
    markers = []
    for one in message.markers:
        if one.action != _DELETE_ALL and (shape := shapes.get(one.type)):
            places = [one.pose.position] if shape == "text" else one.points
            points = np.reshape([(p.x, p.y, p.z) for p in places if one.action == _ADD], (-1, 3))
            colour, size = (one.color.r, one.color.g, one.color.b), max(one.scale.x, one.scale.z)
            markers.append(Marker(one.ns, shape, points, colour, size, one.id, one.text))
    stamp, frame = read_header(message.markers[0]) if message.markers else (0, "")
    complete = any(one.action == _DELETE_ALL for one in message.markers)
    return Markers(stamp, frame, tuple(markers), complete)


def _fields(marker: Marker, header: Fields) -> Fields:
    # RViz warns of a marker without points, and of a scale that its shape does not use.
    # For text, x is the width of a space, which is otherwise over a metre whatever the height.
    scale = {"lines": (1, 0, 0), "points": (1, 1, 0), "text": (0.4, 0, 1)}[marker.shape]
    fields = {
        "header": header,
        "ns": marker.name,
        "id": marker.number,
        "type": _SHAPES[marker.shape],
        "action": _ADD if len(marker.points) else _DELETE,
        "scale": vector_fields(marker.size * axis for axis in scale),
        "color": dict(zip("rgba", (*marker.colour, 1), strict=True)),
    }
    if marker.shape == "text":
        position = vector_fields(marker.points[0].tolist())
        return {**fields, "text": marker.text, "pose": {"position": position}}
    return {**fields, "points": Vectors(marker.points)}
