import numpy as np
import pytest
from rosbags.interfaces import Nodetype
from support.messages import build

from tracking_nodes.core.stream.readings import Marker, Markers
from tracking_nodes.messages import cdr
from tracking_nodes.messages.convert import to_message
from tracking_nodes.messages.fields import Message

STORE = cdr.typestore()


def made_up(field, random):
    """A value for a field. One field in four of a message is left out."""
    kind, detail = field
    if kind == Nodetype.NAME:
        declared = STORE.fielddefs[detail][1]
        return {name: made_up(one, random) for name, one in declared if random.random() > 0.25}
    if kind == Nodetype.BASE:
        return "né"[: random.integers(3)] if detail[0] == "string" else random.uniform(0, 100)
    item, length = detail
    count = length if kind == Nodetype.ARRAY else random.integers(3)
    return [made_up(item, random) for _ in range(count)]


def test_every_type_is_written_as_rosbags_writes_it():
    random, compared = np.random.default_rng(1), 0
    for name in sorted(STORE.types):
        for _ in range(4):
            message = Message(name, made_up((Nodetype.NAME, name), random))
            assert cdr.serialize(message) == STORE.serialize_cdr(build(message), name), name
            compared += 1
    assert compared > 500


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_markers_points_go_in_as_an_array(count):
    points = np.arange(6 * count, dtype=np.float32).reshape(-1, 6)[:, ::2]
    markers = tuple(Marker(name, "lines", points, (1, 0, 0), 0.1) for name in ("a", "bcdef"))
    message = to_message(Markers(5, "map", markers))
    assert cdr.serialize(message) == STORE.serialize_cdr(build(message), message.type)


def test_an_array_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="an array of 9 was given 4"):
        cdr.serialize(Message("sensor_msgs/msg/CameraInfo", {"k": np.eye(2)}))
