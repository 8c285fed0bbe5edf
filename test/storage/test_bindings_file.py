import pytest

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.gesture.bindings import Bindings
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.storage.bindings_file import read_bindings

VERSION_1 = """\
version: 1
swipe_left: {service: /laser_slam/reset, cooldown: 2}
point_up:
  - {topic: said}
  - {topic: /cmd_vel, type: geometry_msgs/msg/Twist, message: {linear: {x: 0.1}}}
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "bindings.yaml").write_bytes(text.encode(encoding))
    return read_bindings(str(tmp_path / "bindings.yaml"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_however_it_was_saved(tmp_path, encoding):
    table = read(tmp_path, VERSION_1.replace("\n", "\r\n"), encoding)
    assert [tuple(vars(one).values()) for one in table] == [
        ("swipe_left", "/laser_slam/reset", "", "", {}, 2.0),
        ("point_up", "", "said", "std_msgs/msg/String", {"data": "point_up"}, 1.0),
        ("point_up", "", "/cmd_vel", "geometry_msgs/msg/Twist", {"linear": {"x": 0.1}}, 1.0),
    ]


def test_an_empty_file_binds_nothing(tmp_path):
    assert read(tmp_path, "# nothing yet\n") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("swipe_lef: {topic: a}", "did you mean swipe_left"),
        ("wave: /stop", "wave: give either"),
        ("wave: {service: a, topic: b}", "wave: give either"),
        ("wave: {service: a, cool_down: 2}", "did you mean cooldown"),
        ("wave: {service: a, cooldown: 0,5}", "unknown key 5"),
        ("wave: {service: a, cooldown: -1}", "cooldown"),
        ("wave: {service: my service}", "must be a ROS name"),
        ("wave: {service: a, type: b/C}", "takes no type"),
        ("wave: {topic: a, message: {data: 1}}", "needs its type"),
        ("wave: {topic: a, type: std_msgs/Bool, message: true}", "table of fields"),
        ("wave: {topic: a}\nwave: {topic: b}", "duplicate key"),
        ("version: 2", "version 2"),
        ("- wave", "a table by gesture"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(FileError, match=f"bindings.yaml.*{cause}"):
        read(tmp_path, text)


def test_a_binding_rests_for_its_cool_down_and_acts_again_after_a_rewind(tmp_path):
    bindings = Bindings(read(tmp_path, VERSION_1))
    times = (10, 11, 11.9, 12, 13, 5)
    assert [t for t in times if bindings.due(["swipe_left"], round(t * SECOND))] == [10, 12, 5]
    assert len(bindings.due(["wave", "point_up"], 5 * SECOND)) == 2
