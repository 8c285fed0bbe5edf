import psutil
from support import scenes
from support.data import real
from support.scenes import FIRST_BOX, START, boxes, camera_bag, frame, true_box

from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import COMPRESSED
from tracking_nodes.messages.fields import read_header
from tracking_nodes.messages.scans import read_scan
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.ros.distro import latched


def play(graph, source, *rules):
    arguments = [word for rule in (f"source:={source}", *rules) for word in ("-p", rule)]
    return graph.start_node("player", *arguments)


def test_waits_for_a_subscriber_then_plays_everything_with_a_clock(graph, tmp_path):
    player = play(graph, camera_bag(tmp_path / "bag", 20))
    assert graph.status("player", "waiting for a subscriber").values["sent"] == "0"
    clock = graph.listen("/clock", "rosgraph_msgs/msg/Clock")
    images = graph.listen("image/compressed", COMPRESSED)
    graph.until(lambda: player.poll() == 0 and len(images) == 20)
    assert [read_header(image)[0] for image in images] == [frame(i).stamp for i in range(20)]
    ticks = [tick.clock.sec * 10**9 + tick.clock.nanosec for tick in clock]
    assert ticks == sorted(ticks)
    assert START == ticks[0] < frame(18).stamp < ticks[-1] <= frame(19).stamp


def test_every_pass_of_a_looping_bag_is_tracked_alike(graph, tmp_path):
    out = graph.boxes()
    graph.start_node("tracker", "-p", f"initial_box:={FIRST_BOX}", "-p", "use_sim_time:=true")
    graph.status("tracker")
    play(graph, camera_bag(tmp_path / "bag"), "loop:=true", "lock_step:=true", "rate:=5")
    graph.until(lambda: len(out) >= 90)
    found = [read_boxes(message).detections for message in out[:90]]
    assert all(found)
    assert found[:30] == found[30:60] == found[60:]


def test_the_opening_is_never_dropped_even_at_full_speed(graph, tmp_path):
    out = graph.boxes()
    graph.start_node("tracker", "-p", f"initial_box:={FIRST_BOX}")
    graph.status("tracker")
    play(graph, camera_bag(tmp_path / "bag", 60), "rate:=0")
    graph.until(lambda: len(out) >= 10)
    assert [read_boxes(message).stamp for message in out[:10]] == [
        frame(i).stamp for i in range(10)
    ]


def test_a_paused_player_is_no_error(graph, tmp_path):
    graph.start_node("motion_detector")
    play(graph, camera_bag(tmp_path / "bag"), "loop:=true", "wait_for:=[motion_detector]")
    graph.status("motion_detector", lambda status: int(status.values["image.received"]) > 0)
    assert graph.call("player/pause").success
    assert graph.status("motion_detector", "but no message for").level == Level.WARN


def test_a_late_joiner_gets_all_static_edges_from_before_the_offset(graph, tmp_path):
    edges = [Edge("base", child, Pose()) for child in ("camera", "laser", "mast")]
    readings = [("/tf_static", Transforms(START, "", (edge,))) for edge in edges]
    bag = scenes.write_bag(tmp_path / "bag", readings + [("/image", frame(i)) for i in range(30)])
    images = graph.listen("image/compressed", COMPRESSED)
    play(graph, bag, "start:=1", "skip_frames:=[mast]", "loop:=true")
    graph.until(lambda: images)
    assert read_header(images[0])[0] == frame(20).stamp
    static = graph.listen("/tf_static", TF_TYPE, latched(10))
    graph.until(lambda: static)
    assert [edge.child for edge in read_transforms(static[-1]).edges] == ["camera", "laser"]


def test_a_recorded_output_makes_way_for_the_running_node(graph, tmp_path):
    old = [("/tracker/target", boxes(frame(i).stamp)) for i in range(10)]
    bag = scenes.write_bag(tmp_path / "bag", old + [("/image", frame(i)) for i in range(10)])
    out = graph.boxes()
    graph.start_node("tracker", "-p", f"initial_box:={list(map(int, true_box(0)))}")
    graph.status("tracker")
    player = play(graph, bag, "wait_for:=[tracker]", "lock_step:=true")
    graph.until(lambda: player.poll() == 0 and len(out) >= 10)
    assert [len(message.detections) for message in out] == [1] * 10
    assert "skipped the recorded /tracker/target" in graph.log(player)


def test_a_real_ros1_bag_arrives_as_ros2_messages(graph):
    scans = graph.listen("scan", "sensor_msgs/msg/LaserScan", 1000)
    odometry = graph.listen("odom", "nav_msgs/msg/Odometry", 1000)
    player = play(graph, real("bags/ros1_zaki_scan_odom"), "rate:=10", "start:=73")
    graph.until(lambda: player.poll() == 0)
    assert len(scans) > 100 < len(odometry)
    assert len(read_scan(scans[-1]).ranges) == 726
    assert odometry[-1].header.frame_id == "odom"


def test_it_has_shared_memory_to_spare(graph):
    player = graph.start_node("player", "-p", "source:=sim:office")
    graph.status("player")
    regions = psutil.Process(player.pid).memory_maps()
    assert any(one.rss > 16e6 for one in regions if one.path.startswith("/dev/shm/"))
