from support.scenes import read_rows

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.markers import MARKERS_TYPE
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.wall.scripts import gesture_trial
from tracking_nodes.sources.simulator.wall.wall import Wall


def test_lock_step_equals_replay(graph, cli, tmp_path):
    hands, events = graph.boxes("gesture/hands"), graph.boxes("gesture/events")
    pictures, markers = (
        graph.listen("gesture/image", IMAGE),
        graph.listen("gesture/markers", MARKERS_TYPE),
    )
    graph.start_node("gesture")
    wall, bag = Wall(gesture_trial("swipe_up", 0)), tmp_path / "bag"
    record(wall, wall.topics, bag)
    assert cli("replay", bag, "--nodes", "gesture", "--out", "out")[0] == 0

    graph.status("gesture", "nothing publishes scan or image")
    rules = f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[gesture]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    scans = wall.topics["/scan"].count + wall.topics["/scan2"].count
    graph.until(
        lambda: player.poll() == 0 and len(hands) == scans and events and pictures and markers
    )

    def told(messages):
        found = (
            (boxes.stamp, one) for boxes in map(read_boxes, messages) for one in boxes.detections
        )
        return [
            (
                seconds_text(stamp),
                one.id,
                one.label,
                f"{one.score:.3f}",
                f"{one.position[1]:.4f}" if one.position else "",
            )
            for stamp, one in found
        ]

    columns = ("stamp", "id", "state", "score", "position_y")
    assert told(hands) == [
        tuple(map(row.get, columns)) for row in read_rows(tmp_path / "out/hands.csv")
    ]
    (row,) = read_rows(tmp_path / "out/gestures.csv")
    assert [event[:4] for event in told(events)] == [tuple(row.values())]
    assert row["gesture"] == "swipe_up"
    assert read_boxes(events[0]).detections[0].position
