"""Live: sensors that a robot lacks, the end of a bag, late subscribers, and killed nodes."""

import sys
from dataclasses import replace
from pathlib import Path

import psutil
from support import suite
from support.laser import room
from support.scenes import write_bag

from tracking_nodes.core.stream.readings import Image, Odometry
from tracking_nodes.messages.grids import GRID_TYPE, read_grid
from tracking_nodes.messages.transforms import TF_TYPE
from tracking_nodes.ros.distro import latched
from tracking_nodes.ros.feedback import filter_fed_only_by
from tracking_nodes.ros.private_node import PrivateNode
from tracking_nodes.storage.occupancy_map import read_grid_file


def laser_bag(folder, part=slice(None)):
    floor = room()
    first, *others = floor
    others = others[part]
    return write_bag(folder, [(first[0], replace(first[1], stamp=others[0][1].stamp)), *others])


def play(graph, bag, node, *more):
    rules = f"source:={bag}", f"wait_for:=[{node}]", *more
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0)


def test_a_robot_with_only_a_laser_logs_no_error_then_or_after_its_bag(graph, tmp_path):
    commands = suite.commands("robot.launch.xml", tmp_path)
    processes = {name: graph.start(name, command) for name, command in commands.items()}
    idle = "tracker", "visual_odometry", "loop_closure"
    for name in idle:
        graph.status(name, "idle: ")
    play(graph, laser_bag(tmp_path / "bag"), "fusion", "rate:=3")
    graph.status("fusion", "idle: the recording has ended")
    graph.idle(3)
    logs = {name: graph.log(process) for name, process in processes.items()}
    assert not [name for name, text in logs.items() if "[ERROR]" in text], logs
    assert [logs[name].count("[WARN]") for name in idle] == [1, 1, 1], logs
    assert "tracker/target" not in logs["fusion"]


def test_a_late_subscriber_gets_the_present_map_and_a_reset_loses_none(graph, tmp_path):
    def free_cells(grid):
        return int((grid.cells == 0).sum())

    graph.start_node("laser_slam", "-p", f"map_file:={tmp_path / 'room.yaml'}")
    lock_step = "laser_slam", "lock_step:=true", "rate:=0"
    early = graph.listen("map", GRID_TYPE, latched(1))
    play(graph, laser_bag(tmp_path / "start", slice(30)), *lock_step)
    graph.until(lambda: early)
    graph.node.destroy_subscription(next(iter(graph.node.subscriptions)))
    play(graph, laser_bag(tmp_path / "rest", slice(30, None)), *lock_step)
    assert graph.call("laser_slam/save_map").success
    whole = free_cells(read_grid_file(tmp_path / "room.yaml"))
    late = graph.listen("map", GRID_TYPE, latched(1))
    graph.until(lambda: late)
    assert free_cells(read_grid(late[0])) == whole > free_cells(read_grid(early[0]))

    play(graph, tmp_path / "start", *lock_step)
    graph.status("laser_slam", "the map from before the reset is kept")
    assert "room.before-reset-1.yaml" in graph.call("laser_slam/save_map").message
    assert free_cells(read_grid_file(tmp_path / "room.before-reset-1.yaml")) == whole
    assert "before-reset" not in graph.call("laser_slam/save_map").message


def test_a_node_holds_none_of_a_drivers_shared_memory(graph):
    """`check_kills.py` shows what that is for."""
    node = graph.start_node("motion_detector")
    script = str(Path(suite.__file__).with_name("driver.py"))
    driver = graph.start("driver", [sys.executable, script])
    graph.status("motion_detector", lambda status: int(status.values["image.received"]) > 30)
    # A process keeps a lock file open beside its own segment.
    locks = (one.path for one in psutil.Process(driver.pid).open_files())
    (segment,) = (lock[:-3] for lock in locks if lock.endswith("_el") and "port" not in lock)
    assert segment in {one.path for one in psutil.Process(driver.pid).memory_maps()}
    assert segment not in {one.path for one in psutil.Process(node.pid).memory_maps()}


def test_a_filter_that_has_only_our_odometry_is_found(graph):
    others = PrivateNode("ekf")
    try:
        ekf, odometry = others.node, graph.publisher("vo/odom", Odometry)
        graph.publisher("image", Image)
        ekf.create_publisher(graph.publisher("unused", TF_TYPE).msg_type, "/tf", 1)
        ekf.create_subscription(odometry.msg_type, "vo/odom", lambda message: None, 1)
        graph.until(lambda: filter_fed_only_by(graph.node, "vo/odom", "/image") == "/ekf", 20)
        ekf.create_subscription(odometry.msg_type, "wheels/odom", lambda message: None, 1)
        graph.until(lambda: not filter_fed_only_by(graph.node, "vo/odom", "/image"), 20)
    finally:
        others.close()
