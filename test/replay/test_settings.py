import pytest

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather

BODY = "  ros__parameters:\n    lost_below: 0.1\n    image:\n      offset: 2\n"


def values(tmp_path, text, *assignments):
    (tmp_path / "p.yaml").write_bytes(text.encode())
    return gather(specs_of(["tracker"]), tmp_path / "p.yaml", assignments)["tracker"]


@pytest.mark.parametrize(
    "text",
    [
        f"/**/tracker:\n{BODY}",
        f"\ufefftracker:\n{BODY}    use_sim_time: true\n".replace("\n", "\r\n"),
        f"/robot1/tracker:\n{BODY}other:\n  ros__parameters: {{lost_below: 0.2}}\n",
        f"/**:\n{BODY}    for_another_node: 1\n",
        f"tracker:\n{BODY}    initial_box: !!python/tuple [1, 2, 9, 9]\n",
    ],
)
def test_sections_as_ros_users_write_them(tmp_path, text):
    found = values(tmp_path, text)
    assert (found["lost_below"], found["image.offset"]) == (0.1, 2.0)


def test_the_command_line_beats_the_file(tmp_path):
    rules = ("tracker.lost_below:=0.3", "tracker.detection_label:=0")
    found = values(tmp_path, f"tracker:\n{BODY}", *rules)
    assert (found["lost_below"], found["detection_label"]) == (0.3, "0")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"traker:\n{BODY}", "no section for tracker, only /traker"),
        ("tracker:\n  lost_below: 0.1\n", "not under a node's ros__parameters"),
        (f"tracker:\n{BODY}    lost_bellow: 0.1\n", "did you mean lost_below"),
        (f"/a/tracker:\n{BODY}/b/tracker:\n{BODY}", "keep the one to replay"),
        ("", "is empty"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(ExpectedError, match=cause):
        values(tmp_path, text)
