"""Starts what the launch files name: with `ros2 launch` where there is one, else by our reader."""

import os
import shutil
import sysconfig

import pytest
from support.launch_reader import read_launch
from support.scenes import FIRST_BOX, camera_bag, frame, true_box

from tracking_nodes.core.stream.readings import Image
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.ros.distro import to_ros

NO_SLAM = dict.fromkeys(("visual_odometry", "loop_closure", "fusion", "gesture"), "false")


@pytest.fixture
def launch(graph, prefix, tmp_path, monkeypatch):
    share = prefix / "share/tracking_nodes"
    modules = sysconfig.get_path("purelib", "posix_prefix", {"base": prefix})
    for name, path in (("AMENT_PREFIX_PATH", prefix), ("PYTHONPATH", modules)):
        monkeypatch.setenv(name, str(path), prepend=os.pathsep)

    def start(file, **arguments):
        arguments = {"rviz": "false", **{name: str(value) for name, value in arguments.items()}}
        if shutil.which("ros2"):
            rules = [f"{name}:={value}" for name, value in arguments.items()]
            graph.start(
                "launch", ["ros2", "launch", "--noninteractive", "tracking_nodes", file, *rules]
            )
        else:
            for node in read_launch(share / "launch" / file, share, **arguments):
                graph.start(node.executable, node.command(prefix, tmp_path))

    return start


def first_box(graph, out):
    graph.until(lambda: out)
    return read_boxes(out[0]).detections[0].box


@pytest.mark.parametrize("argument", [{}, {"initial_box": FIRST_BOX}], ids=["file", "argument"])
def test_tracker_takes_its_box_from_the_argument_or_else_the_file(
    graph, launch, tmp_path, argument
):
    file = tmp_path / "my params.yaml"
    file.write_text("/**/tracker:\n  ros__parameters:\n    initial_box: [10, 20, 30, 40]\n")
    out = graph.boxes()
    launch("tracker.launch.xml", image="/front/raw", params_file=file, **argument)
    graph.status("tracker")
    graph.connected("/front/raw", Image).publish(to_ros(frame(0)))
    assert first_box(graph, out) == (true_box(0) if argument else (10, 20, 30, 40))


def test_composed_nodes_take_their_own_arguments_and_the_file(graph, launch, prefix, tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text("/**/tracker:\n  ros__parameters:\n    initial_box: [10, 20, 30, 40]\n")
    mounts = prefix / "share/tracking_nodes/config/mounts.yaml"
    out = graph.boxes("/r1/tracker/target")
    given = {"namespace": "r1", "image": "/front/raw", "params_file": file, "mounts_file": mounts}
    launch("robot.launch.xml", composed="true", **given, **NO_SLAM)
    assert graph.status("r1/tf_tree").values["mounts"] == "4"
    graph.status("r1/tracker")
    camera = graph.connected("/front/raw", Image)
    graph.until(lambda: camera.publish(to_ros(frame(0))) or out)
    assert first_box(graph, out) == pytest.approx((10, 20, 30, 40), abs=1)


def test_tf_tree(graph, launch, prefix):
    launch("tf_tree.launch.xml", mounts_file=prefix / "share/tracking_nodes/config/mounts.yaml")
    status = graph.status("tf_tree")
    assert (status.level, status.values["mounts"]) == (0, "4")


def test_player(graph, launch, tmp_path):
    images = graph.listen("image/compressed", "sensor_msgs/msg/CompressedImage")
    launch("player.launch.xml", bag=camera_bag(tmp_path / "bag", 5), loop="true", rate=2)
    graph.until(lambda: len(images) > 5)
    assert images[5].header == images[0].header


def test_two_robots_do_not_cross_talk(graph, launch, prefix):
    outs = {name: graph.boxes(f"/{name}/tracker/target") for name in ("one", "two")}
    mounts = prefix / "share/tracking_nodes/config/mounts.yaml"
    launch("robot.launch.xml", namespace="one", initial_box=FIRST_BOX, mounts_file=mounts)
    launch("robot.launch.xml", namespace="two", initial_box=FIRST_BOX, **NO_SLAM)
    graph.status("one/visual_odometry")
    graph.status("one/loop_closure")
    for name in outs:
        graph.status(f"{name}/tracker")
    graph.connected("/one/image", Image).publish(to_ros(frame(0)))
    assert first_box(graph, outs["one"]) == true_box(0)
    assert graph.status("one/tf_tree").values["parent of laser"] == "base_link"
    assert graph.status("two/tf_tree").values == {"mounts": "0"}
    assert not outs["two"]
    graph.status("two/tracker", "nothing publishes /two/image; remap image to /one/image")
    assert "/vo/" not in graph.status("two/tracker").message
    shared = {name for name, _ in graph.node.get_topic_names_and_types() if name.count("/") == 1}
    assert shared <= {"/parameter_events", "/rosout"}


def test_replay_handles_the_whole_bag_of_an_uncalibrated_camera(graph, launch, tmp_path):
    bag = camera_bag(tmp_path / "bag", topic="/front/raw")
    launch(
        "replay.launch.xml", bag=bag, image="/front/raw", initial_box=FIRST_BOX, lock_step="true"
    )
    status = graph.status("tracker", lambda status: status.values["frames"] == "30")
    assert "target 1: tracking" in status.message
    graph.status("visual_odometry", "set camera_info.file")
    assert graph.status("loop_closure").values["places"] == "0"


def test_replay_plays_a_bag_that_has_nothing_for_the_tracker(graph, launch, tmp_path):
    bag = camera_bag(tmp_path / "bag", topic="/front/raw")
    launch("replay.launch.xml", bag=bag, loop="true", **NO_SLAM)
    graph.status("tracker", "remap image to /front/raw/compressed")
    graph.status("player", "/tracker subscribes to none of /front/raw/compressed")


def test_demo(graph, launch):
    launch("demo.launch.xml", namespace="sim")
    status = graph.status("sim/tracker", lambda status: int(status.values["frames"]) > 20)
    assert "target 1: tracking" in status.message
    graph.status("sim/visual_odometry", "TF is off: odom -> base_footprint has another publisher")
    tree = graph.status("sim/tf_tree", lambda s: s.level == 0 and "parent of odom" in s.values)
    assert tree.values["parent of odom"] == "map"
    assert tree.values["parent of base_footprint"] == "odom"
    assert tree.values["parent of camera_optical_frame"] == "camera_link"
    graph.status("sim/fusion", lambda s: s.values["target"] and s.values["fixed_frame"] == "odom")
