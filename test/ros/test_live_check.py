"""`check --live` over loopback DDS."""

import signal
import sys
from dataclasses import replace

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from support.check_bags import bag_of, changed, scanner_drive, stretched

import tracking_nodes as tn
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Depth, Imu, Scan
from tracking_nodes.ros.distro import to_ros


def start_check(graph, *arguments):
    command = [sys.executable, "-u", "-m", "tracking_nodes.cli.main", "check", "--live"]
    return graph.start("check", [*command, *map(str, arguments)])


def test_a_played_bag_gives_the_rows_of_the_bag(graph, tmp_path):
    bag = bag_of(tmp_path / "bag", changed(scanner_drive(), "/scan", stretched(1000)))
    graph.start_node("player", "-p", f"source:={bag}", "-p", "rate:=6.0")
    check = start_check(graph, "--out", tmp_path / "out")
    graph.until(lambda: check.poll() is not None)
    said = graph.log(check)
    assert check.returncode == 1
    assert "Still wanted: " in said and "\n-p laser_slam.scan.scale:=0.001\n" in said
    assert said.endswith("12 good, 1 wrong, 0 not observable\n")
    assert [row[:3] for row in tn.check(tmp_path / "out/bag")] == [row[:3] for row in tn.check(bag)]


def test_ctrl_c_gives_the_table_of_a_best_effort_driver_and_a_dead_one(graph):
    imu = graph.publisher("/imu", Imu, qos_profile_sensor_data)
    graph.publisher("/scan", Scan)
    graph.publisher("/depth", Depth)
    check = start_check(graph)
    graph.until(imu.get_subscription_count)
    sample = Imu(0, "imu", np.zeros(3), np.array([0, 0, 9.8]))
    for index in range(30):
        imu.publish(to_ros(replace(sample, stamp=SECOND + index * SECOND // 50)))
        graph.idle(0.02)
    check.send_signal(signal.SIGINT)
    graph.until(lambda: check.poll() is not None)
    lines = [" ".join(line.split()) for line in graph.log(check).splitlines()]
    assert check.returncode == 1
    assert any(line.startswith("/scan rate wrong no message came") for line in lines)
    assert any(line.startswith("/depth rate wrong no message came") for line in lines)
    assert any(line.startswith("/imu rate good") for line in lines)
