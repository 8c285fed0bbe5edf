"""visualization_msgs/MarkerArray."""

from tracking_nodes.core.stream.readings import Marker, Markers
from tracking_nodes.messages.fields import Fields, Message, header_fields, vector_fields

MARKERS_TYPE = "visualization_msgs/msg/MarkerArray"

_SHAPES = {"lines": 5, "points": 8}
_ADD, _DELETE = 0, 2


def markers_message(markers: Markers) -> Message:
    header = header_fields(markers)
    return Message(MARKERS_TYPE, {"markers": [_fields(one, header) for one in markers.markers]})


def _fields(marker: Marker, header: Fields) -> Fields:
    # RViz warns of a marker without points, and of a scale that its shape does not use.
    height = marker.size if marker.shape == "points" else 0
    return {
        "header": header,
        "ns": marker.name,
        "type": _SHAPES[marker.shape],
        "action": _ADD if len(marker.points) else _DELETE,
        "scale": vector_fields((marker.size, height, 0)),
        "color": dict(zip("rgba", (*marker.colour, 1), strict=True)),
        "points": [vector_fields(point) for point in marker.points.tolist()],
    }
