"""What users of other packages run into: silent inputs, QoS, parameter files, slow exits."""

import json
import multiprocessing
import signal
import sys
import time
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from rcl_interfaces.srv import GetParameters
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from support.data import ROOT
from support.probe import calibration
from support.scenes import PERIOD, START, write_bag
from support.slam import drive, film
from support.touch import screen_file

from tracking_nodes import registry
from tracking_nodes.benchmarks.laser.trials import park
from tracking_nodes.benchmarks.soak.benchmark import drive_and_park
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Depth, Image, Imu, Scan
from tracking_nodes.registry import CAPABILITIES
from tracking_nodes.ros.distro import latched, to_ros
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.simulation import Simulation

NAMED_WITHIN, GONE_WITHIN, HOUR = 5, 2, 3600
SENSORS = (CameraInfo, Cloud, Depth, Image, Imu, Scan)
RULES = {"target_locator": ("-p", "size:=0.4"), "player": ("-p", "source:=sim:room")}
PIXELS = np.zeros((4, 4), np.uint8)


def assert_stops_in_time(process, number):
    process.send_signal(number)
    assert process.wait(GONE_WITHIN) == 0


def alone(function, *arguments):
    """In a new process, where no memory that earlier tests have freed can hide growth."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def reliability_of(graph, topic):
    found = graph.node.get_subscriptions_info_by_topic(f"/{topic}")
    return {one.qos_profile.reliability for one in found}


def test_the_log_names_each_broken_input_in_turn_and_the_node_recovers(graph):
    out, image, stamps = graph.boxes("probe/out"), graph.publisher("image", Image), count(1)
    graph.publisher("camera_info", CameraInfo, latched(1)).publish(to_ros(calibration()))
    process, depth, shift = graph.start_probe(), None, None
    graph.status("probe")

    def tick():
        stamp = START + next(stamps) * PERIOD
        image.publish(to_ros(Image(stamp, "camera", PIXELS)))
        if shift:
            depth.publish(to_ros(Depth(shift(stamp), "camera", np.float32(PIXELS))))
        time.sleep(PERIOD / 1e9)

    def expect(*texts):
        def named(text):
            return all(one in text for one in texts)

        deadline = time.monotonic() + NAMED_WITHIN
        graph.status("probe", lambda status: named(status.message), NAMED_WITHIN, tick)
        left = max(deadline - time.monotonic(), 0.1)
        graph.until(lambda: tick() or any(map(named, graph.log(process).splitlines())), left)

    expect("nothing publishes /depth", "remap depth")
    wrong = graph.publisher("depth", Scan)
    expect("/depth carries sensor_msgs/msg/LaserScan", "remap depth")
    graph.node.destroy_publisher(wrong)
    graph.until(lambda: tick() or not graph.node.count_publishers("/depth"))
    depth, shift = graph.publisher("depth", Depth), lambda stamp: 0
    expect("depth has zero stamps")
    shift = (PERIOD // 2).__add__
    expect("/depth", "Hz) is stamped 0.025 s", "match_tolerance")
    assert not out
    shift = int
    graph.until(lambda: tick() or len(out) > 5, NAMED_WITHIN)


def test_an_input_is_reliable_only_while_all_its_publishers_are(graph):
    graph.start_probe("-p", "depth.reliability:=best_effort")
    graph.publisher("image", Image)
    graph.connected("depth", Depth)
    graph.until(lambda: reliability_of(graph, "image") == {ReliabilityPolicy.RELIABLE})
    assert reliability_of(graph, "depth") == {ReliabilityPolicy.BEST_EFFORT}
    second = graph.publisher("image", Image, qos_profile_sensor_data)
    graph.until(lambda: reliability_of(graph, "image") == {ReliabilityPolicy.BEST_EFFORT})
    graph.node.destroy_publisher(second)
    graph.until(lambda: reliability_of(graph, "image") == {ReliabilityPolicy.RELIABLE})


@pytest.mark.parametrize(
    ("number", "node"),
    [((signal.SIGINT, signal.SIGTERM)[index % 2], node) for index, node in enumerate(CAPABILITIES)],
)
def test_each_sensor_input_suits_either_kind_of_publisher_and_a_signal_ends_it(
    graph, monkeypatch, tmp_path, number, node
):
    monkeypatch.setenv("HOME", str(tmp_path))
    process = graph.start_node(node, *RULES.get(node, ()))
    graph.status(node)
    inputs = [one for one in registry.capability(node).INPUTS if one.kind in SENSORS]
    for qos in (qos_profile_sensor_data, 10):
        sensors = [graph.publisher(one.topic, one.kind, qos) for one in inputs]
        # What `fusion` sends is not subscribed to beside a depth camera.
        for sensor in (one for one in sensors if "fusion" not in one.topic_name):
            wanted, topic = {sensor.qos_profile.reliability}, sensor.topic_name[1:]
            graph.until(sensor.get_subscription_count, NAMED_WITHIN)
            graph.until(lambda a=topic, b=wanted: reliability_of(graph, a) == b, NAMED_WITHIN)
        for sensor in sensors:
            graph.node.destroy_publisher(sensor)
    assert_stops_in_time(process, number)


@pytest.mark.parametrize(
    ("node", "number"), [("tf_tree", signal.SIGINT), ("player", signal.SIGTERM)]
)
def test_a_signal_ends_the_other_nodes(graph, node, number):
    process = graph.start_node(node, *RULES.get(node, ()))
    graph.status(node)
    assert_stops_in_time(process, number)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_an_optimisation(graph, monkeypatch, tmp_path, number):
    monkeypatch.setenv("HOLD", str(tmp_path))
    held = [sys.executable, ROOT / "test/nodes/held_loop_closure.py"]
    # Out of lock step, it optimises in its worker process as it does on a robot.
    process = graph.start("loop_closure", [*held, "--ros-args", "-r", "_lock_step:=_unheard"])
    graph.start_node("visual_odometry")
    bag = write_bag(tmp_path / "bag", film(drive(lambda time: room.path(2 * time), 14), "rgbd"))
    graph.status("loop_closure")
    rules = f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[visual_odometry]"
    graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until((tmp_path / "correct.began").exists)
    assert_stops_in_time(process, number)


def test_a_replay_takes_mounts_from_a_file_and_names_the_edge_until_then(graph, tmp_path):
    readings = [("/camera_info", replace(calibration(), stamp=START))]
    for stamp in range(START, START + 40 * PERIOD, PERIOD):
        readings += [("/image", Image(stamp, "camera", PIXELS))]
        readings += [("/depth", Depth(stamp, "camera", np.float32(PIXELS)))]
    out, bag = graph.boxes("probe/out"), write_bag(tmp_path / "bag", readings)
    graph.start_probe("-p", "fixed_frame:=base")
    graph.start_node("player", "-p", f"source:={bag}", "-p", "loop:=true", "-p", "start:=0.5")
    graph.status("probe", "no transform from 'camera' to 'base'")
    assert not out
    (tmp_path / "m.yaml").write_text("mounts: [{parent: base, child: camera, xyz: [7, 0, 0]}]")
    graph.start_node("tf_tree", "-p", f"mounts_file:={tmp_path / 'm.yaml'}")
    graph.until(lambda: out)
    assert out[0].detections[0].bbox.center.position.x == 7


@pytest.mark.parametrize(("namespace", "encoding"), [("one", "utf-8-sig"), ("a/b", "utf-16")])
def test_the_shipped_parameters_hold_under_a_namespace_once_edited_on_windows(
    graph, tmp_path, namespace, encoding
):
    shipped = (ROOT / "config/robot.yaml").read_text()
    edits = {"point_time": "off", "max_wait": "2", "match_tolerance": '"1e-2"'}
    lines = (line for line in shipped.splitlines() if line.split(":")[0].strip() not in edits)
    head = "/**/fusion:\n  ros__parameters:\n"
    added = "".join(f"    {name}: {value}  # für mich\n" for name, value in edits.items())
    text = "\n".join(lines).replace(head, head + added).replace("\n", "\r\n")
    (file := tmp_path / "my (copy).yaml").write_bytes(text.encode(encoding))
    graph.start_node("fusion", "--params-file", str(file), "-r", f"__ns:=/{namespace}")
    found = graph.call(f"{namespace}/fusion/get_parameters", GetParameters, names=list(edits))
    assert [one.string_value or one.double_value for one in found.values] == ["off", 2.0, 0.01]


def test_every_node_replays_every_message_and_the_same_twice(cli, tmp_path):
    source = Simulation(drive(room.path, 2, movers=True))
    topics = ["/tf_static", "/tf", "/camera_info", "/image", "/depth", "/scan", "/imu/data_raw"]
    topics += ["/points"]
    entries = [(one.topic.name, one.decode(one.topic.kind)) for one in source.read(topics)]
    bag = write_bag(tmp_path / "bag", entries)
    rules = "tracker.initial_box:=[100,80,60,60]", "target_locator.shape:=standing"
    rules += (f"touch.screen_file:={screen_file(tmp_path)}",)
    given = "--nodes", ",".join(CAPABILITIES), *(word for rule in rules for word in ("-p", rule))
    runs = []
    for out in (tmp_path / "a", tmp_path / "b"):
        assert cli("replay", bag, *given, "--out", out)[::2] == (0, "")
        summary = json.loads((out / "summary.json").read_bytes())
        assert {figures["dropped"] for figures in summary.values()} == {0}
        files = (path for kind in ("csv", "tum", "pgm", "mcap") for path in out.rglob(f"*.{kind}"))
        runs.append({path.name: hash(path.read_bytes()) for path in files})
    assert len(runs[0]) > 12
    assert runs[0] == runs[1]


def test_an_hour_parked_adds_no_keyframe_and_little_memory():
    _, driving, parked = alone(drive_and_park, 60, HOUR, int)
    assert (parked.posed, parked.added) == (HOUR, 0)
    assert parked.resident < 1.05 * driving[-1].resident
    keyframes, growth = alone(park, {}, HOUR)
    assert (keyframes, growth < 0.05) == (0, True)
