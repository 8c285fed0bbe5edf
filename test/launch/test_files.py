"""The launch files, the config and the views, checked against what colcon installed."""

import ast
import os
import sys
from xml.etree import ElementTree

import pytest
from support.data import ROOT
from support.launch_reader import declared_arguments, read_launch

from tracking_nodes import registry
from tracking_nodes.core.parameters import resolve
from tracking_nodes.messages.convert import message_type
from tracking_nodes.registry import CAPABILITIES
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.storage.parameter_file import read_parameter_file
from tracking_nodes.storage.yaml_file import read_yaml

FILES = {path.name for path in (ROOT / "launch").iterdir()}
FILES = sorted(FILES - {"rviz.launch.xml", "composed.launch.xml"})
MAPPING = "visual_odometry", "loop_closure", "dense_map"
SPECS = {name: registry.specs(name) for name in registry.NODES}
KINDS = {one.topic: one.kind for one in registry.capability("loop_closure").OUTPUTS if one.latched}


@pytest.mark.parametrize("file", FILES)
def test_names_only_what_exists(prefix, file):
    share = prefix / "share/tracking_nodes"
    path = share / "launch" / file
    arguments = declared_arguments(path)
    assert {"namespace", "params_file", "use_sim_time", "rviz"} <= set(arguments)
    if (ROOT / "config" / file.replace(".launch.xml", ".yaml")).exists():
        arguments += declared_arguments(share / "launch/robot.launch.xml")
    switches = {name: "true" for name in CAPABILITIES if name in arguments}
    *nodes, rviz = read_launch(path, share, bag="x", namespace="r1", rviz="true", **switches)
    assert rviz.executable == "rviz2"
    assert os.path.isfile(rviz.arguments[1])
    names = {node.name for node in nodes}
    assert len(names) == len(nodes) > 0
    for node in (*nodes, rviz):
        assert node.namespace == "r1"
        assert (node.remaps["/tf"], node.remaps["/tf_static"]) == ("tf", "tf_static")
    for node in nodes:
        assert os.access(prefix / "lib" / node.package / node.executable, os.X_OK)
        kind = node.name in CAPABILITIES and registry.capability(node.name)
        inputs = {one.topic for one in kind.INPUTS} if kind else set()
        public = {topic for topic in inputs if not topic.startswith(f"{node.name}/")}
        public -= {"tracker/target", "clicked_point", "fusion/depth", "target/pose"}
        public -= {"fusion/objects", "fusion/target", "gesture/events", "gesture/poses"}
        public |= {"detections"} if node.name == "detector" else set()
        public |= {"map"} if node.name == "dense_map" else set()
        assert node.remaps.keys() - {"/tf", "/tf_static", "/clock"} == public
        own = {"vo/odom", "vo/keyframe"} if "visual_odometry" in names else set()
        own |= {"lidar/odom", "lidar/keyframe"} if "lidar_odometry" in names else set()
        own |= {"gesture/hands"} if "gesture" in names else set()
        own |= {"slam/path"} if "visual_odometry" in names else set()
        short = {topic.removesuffix("/data_raw") for topic in public - own}
        assert {topic.replace("/", "_") for topic in short} <= set(arguments)
        file, *values = node.parameters
        assert file.is_file()
        assert {name for one in values for name in one} <= {"use_sim_time", *SPECS[node.name]}


@pytest.mark.parametrize("file", ["fusion", "robot", "replay", "stereo_lidar"])
def test_rviz_shows_the_topics_that_the_nodes_read(file):
    given = {"points": "/ouster/points", "scan": "/front/scan"}
    *_, rviz = read_launch(ROOT / f"launch/{file}.launch.xml", ROOT, bag="x", rviz="true", **given)
    assert rviz.remaps.items() >= given.items()


def test_the_shipped_config_states_the_defaults():
    for section in read_parameter_file(ROOT / "config/robot.yaml"):
        assert section.pattern == f"/**/{section.node}"
        assert resolve(SPECS[section.node], section.values) == resolve(SPECS[section.node], {})


@pytest.mark.parametrize(
    ("name", "started"),
    [
        ("realsense_scanner", {"tracker", "fusion", *MAPPING, "gesture"}),
        ("stereo_lidar", {"tracker", "fusion", "lidar_odometry", *MAPPING}),
        ("touch_wall", {"gesture", "touch"}),
    ],
)
def test_a_preset_gives_its_config_to_its_nodes(name, started):
    nodes = read_launch(ROOT / f"launch/{name}.launch.xml", ROOT)
    assert {node.name for node in nodes} == {*started, "tf_tree"}
    config = ROOT / f"config/{name}.yaml"
    assert {node.parameters[0] for node in nodes} == {config}
    for section in read_parameter_file(config):
        assert section.node in started
        assert resolve(SPECS[section.node], section.values).items() >= section.values.items()


def test_the_demo_starts_on_the_cart():
    (section,) = read_parameter_file(ROOT / "config/demo.yaml")
    simulation = Simulation()
    assert section.values["initial_box"] == pytest.approx(
        simulation.true_box(simulation.start), abs=1
    )


@pytest.mark.parametrize("view", sorted((ROOT / "rviz").iterdir()), ids=lambda path: path.name)
def test_views_show_topics_that_exist(view):
    displays = read_yaml(view)["Visualization Manager"]["Displays"]
    shown = {(d["Class"].split("/")[1], d["Topic"]["Value"]) for d in displays if "Topic" in d}
    tracker = {("Image", "tracker/image")}
    slam = {(message_type(kind).split("/")[-1], topic) for topic, kind in KINDS.items()}
    slam |= {("Image", "vo/image"), ("Odometry", "vo/odom"), ("Odometry", "lidar/odom")}
    outputs = {one.topic: one.kind for one in registry.capability("fusion").OUTPUTS}
    topics = ("fusion/points", "fusion/markers", "fusion/image")
    fusion = {(message_type(outputs[topic]).split("/")[-1], topic) for topic in topics}
    fusion |= {("LaserScan", "scan"), ("PointCloud2", "points")}
    views = {"tracker": tracker, "slam": slam, "fusion": fusion}
    views["robot"] = tracker | slam | fusion | {("Image", "gesture/image")}
    views["lidar"] = {("Odometry", "lidar/odom"), ("PointCloud2", "lidar/points")}
    views["motion"] = {("Image", "motion/image"), ("Image", "motion/mask")}
    views["multi_tracker"] = {("Image", "tracks/image")}
    views["gesture"] = {("LaserScan", "scan"), ("LaserScan", "scan2")}
    views["gesture"] |= {("Image", "gesture/image"), ("MarkerArray", "gesture/markers")}
    target = {("PoseWithCovariance", "target/pose"), ("Path", "target/path")}
    laser = {("Map", "map"), ("LaserScan", "scan"), ("PoseWithCovariance", "laser/pose")}
    views |= {"target": target | {("Image", "target/image")}, "laser": laser}
    views["laser"] = laser | {("MarkerArray", "laser/hypotheses")}
    views |= {name: {("Image", f"{name}/image")} for name in ("detector", "sky")}
    views["attitude"] = {("PoseWithCovariance", "attitude/pose")}
    views["dense"] = views["dense_odom"] = {("Map", "map"), ("PointCloud2", "dense/points")}
    views["robot"] |= target | laser
    views["follow"] = {("LaserScan", "scan"), ("Pose", "follow/pose")}
    views["follow"] |= {("MarkerArray", "fusion/markers"), ("MarkerArray", "follow/markers")}
    assert shown == views[view.stem]
    durable = [d["Topic"] for d in displays if d.get("Topic", {}).get("Value") in KINDS]
    assert all(topic["Durability Policy"] == "Transient Local" for topic in durable)


@pytest.mark.parametrize("view", sorted((ROOT / "rviz").iterdir()), ids=lambda path: path.name)
def test_views_give_each_picture_a_place(view):
    """RViz shows a panel that the layout does not name as a thumbnail, even if it is disabled."""
    config = read_yaml(view)
    layout = bytes.fromhex(config["Window Geometry"].get("QMainWindow State", ""))
    for display in config["Visualization Manager"]["Displays"]:
        if display["Class"].endswith("/Image"):
            assert display["Name"].encode("utf-16-be") + bytes([display["Enabled"]]) in layout


@pytest.mark.parametrize(("given", "frame"), [("", "map"), ("map", "map"), ("odom", "odom")])
def test_the_dense_view_is_stored_in_the_frame_of_the_map(given, frame):
    """RViz's Map display takes its frame from the file, and not from `-f`."""
    file = ROOT / "launch/dense_map.launch.xml"
    mapper, rviz = read_launch(file, ROOT, rviz="true", map_frame=given)
    _, view, _, fixed = rviz.arguments
    stored = read_yaml(ROOT / view)["Visualization Manager"]["Global Options"]["Fixed Frame"]
    assert {"map_frame": given} in mapper.parameters
    assert stored == fixed == frame


def test_only_the_dense_view_follows_the_topic_of_the_dense_grid():
    *_, rviz = read_launch(ROOT / "launch/dense_map.launch.xml", ROOT, rviz="true", map="grid")
    assert rviz.remaps["map"] == "grid"
    both = {"rviz": "true", "laser_slam": "true", "dense_map": "true"}
    *_, rviz = read_launch(ROOT / "launch/robot.launch.xml", ROOT, **both)
    assert rviz.remaps["map"] == "map"


@pytest.mark.parametrize("off", [*CAPABILITIES, "tf_tree"])
def test_a_node_that_is_switched_off_is_neither_started_nor_waited_for(off):
    switches = {"bag": "x", "rviz": "false", **dict.fromkeys(CAPABILITIES, "true"), off: "false"}
    player, *nodes = read_launch(ROOT / "launch/replay.launch.xml", ROOT, **switches)
    names = {node.name for node in nodes}
    replaced = "" if off == "laser_slam" else "loop_closure"
    assert names == {*CAPABILITIES, "tf_tree"} - {off, replaced}
    awaited = SPECS["player"]["wait_for"].check("wait_for", player.parameters[-1]["wait_for"])
    assert set(awaited) == names - {"tf_tree"}


def test_laser_slam_alone_owns_the_edges_above_the_robot():
    nodes = read_launch(ROOT / "launch/robot.launch.xml", ROOT, laser_slam="true")
    by_name = {node.name: node for node in nodes}
    assert "laser_slam" in by_name and "loop_closure" not in by_name
    assert {"publish_tf": "never"} in by_name["visual_odometry"].parameters


@pytest.mark.parametrize(("laser", "topic"), [("false", "map"), ("true", "dense/map")])
def test_dense_map_leaves_map_to_laser_slam(laser, topic):
    nodes = read_launch(ROOT / "launch/realsense_scanner.launch.xml", ROOT, laser_slam=laser)
    assert [node.remaps["map"] for node in nodes if node.name == "dense_map"] == [topic]


def test_package_xml_names_every_ros_package_that_is_imported():
    imported = set()
    for path in (ROOT / "tracking_nodes").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add((getattr(node, "module", None) or node.names[0].name).split(".")[0])
    from_pypi = {line.split(">")[0].split(".")[0] for line in (ROOT / "requirements.txt").open()}
    named = {entry.text for entry in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    keys = {"tf2_ros": "tf2_ros_py", "numpy": "python3-numpy", "cv2": "python3-opencv"}
    unlisted = {"open3d", "trackeval", "pythonosc", "pynput", "Xlib", "vqf", "sep"}
    unlisted |= {
        "trackers",
        "supervision",
        "rerun",
        "dask",
        "distributed",
        "playwright",
        "kiss_icp",
    }
    unlisted |= {"astropy", "torch", "timm", "onnx", "PIL", "skimage"}
    unlisted |= {"ai_edge_litert", "huggingface_hub", "mediapipe", "transformers"}
    others = imported - unlisted - sys.stdlib_module_names - from_pypi - {"tracking_nodes"}
    assert {keys.get(name, name) for name in others} <= named
