from std_srvs.srv import Trigger
from support.hands import hand_model, performer
from support.scenes import read_rows

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.markers import MARKERS_TYPE
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.figures.performance import Performance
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


BINDINGS = """
swipe_left: {service: /lamp, cooldown: 60}
wave: [{topic: /said}, {service: /absent}]
fist: {topic: /cmd_vel, type: geometry_msgs/msg/TwistStamped, message: {twist: {linear: {x: 1}}}}
"""


def test_gestures_and_held_poses_act_on_their_bindings(graph, cli, tmp_path):
    def switch(request, response):
        calls.append(request)
        response.success = True
        return response

    calls, bag = [], tmp_path / "bag"
    graph.node.create_service(Trigger, "/lamp", switch)
    said, held = graph.listen("/said", "std_msgs/msg/String"), graph.boxes("gesture/poses")
    driven = graph.listen("/cmd_vel", "geometry_msgs/msg/TwistStamped")
    (tmp_path / "bindings.yaml").write_text(BINDINGS)
    given = f"bindings_file:={tmp_path}/bindings.yaml", f"hand_model:={hand_model()}"
    graph.start_node("gesture", *(word for rule in given for word in ("-p", rule)))
    person = performer("swipe_left", "wave", "swipe_left", "fist", distance=1.3)
    record(Performance([person], rate=12, width=480), ["/image"], bag)
    options = (word for rule in given for word in ("-p", f"gesture.{rule}"))
    assert cli("replay", bag, "--nodes", "gesture", "--out", "out", *options)[0] == 0

    graph.status(
        "gesture", lambda status: "/absent" in status.message and "/lamp" not in status.message
    )
    rules = f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[gesture]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    rows = read_rows(tmp_path / "out/poses.csv")
    graph.until(lambda: player.poll() == 0 and calls and said and driven and len(held) == len(rows))
    assert (len(calls), [one.data for one in said]) == (1, ["wave"])
    assert [one.twist.linear.x for one in driven] == [1.0]
    assert driven[0].header.stamp.sec > 0
    assert [read_boxes(one).detections[0].label for one in held] == [row["pose"] for row in rows]
    assert rows[-1]["pose"] == "fist"


def test_a_binding_whose_message_does_not_fit_stops_the_node_at_its_start(graph, tmp_path):
    (tmp_path / "bindings.yaml").write_text(BINDINGS.replace("linear", "liner"))
    node = graph.start_node("gesture", "-p", f"bindings_file:={tmp_path}/bindings.yaml")
    graph.until(lambda: node.poll() is not None)
    (log,) = (path.read_text() for path in (tmp_path / "logs").iterdir())
    assert node.returncode == 1
    assert "bindings.yaml: fist: geometry_msgs/Twist has no field liner" in log
