import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from rcl_interfaces.srv import GetParameters
from std_srvs.srv import Trigger

from tracking_nodes import registry
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.loop_closure.global_optimization import correct, job_for
from tracking_nodes.core.loop_closure.map_arrays import to_arrays
from tracking_nodes.core.loop_closure.map_display import GRAPH, PATH, POINTS
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry, PoseEstimate, Transforms
from tracking_nodes.messages.convert import IMAGE, message_type
from tracking_nodes.messages.poses import ODOMETRY_TYPE, read_odometry
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.ros.distro import latched, to_ros
from tracking_nodes.storage.tum_file import read_tum
from tracking_nodes.storage.visual_map import read_map

BASE = "base_footprint"
NO_WHEELS = f"skip_frames:=[{BASE}]"
POST_DATE = SECOND // 5


class Robot:
    """Starts `visual_odometry`, and hears what it and `loop_closure` send."""

    def __init__(self, graph):
        self.graph = graph
        self.tf = graph.listen("/tf", TF_TYPE, 2000)
        self.poses = graph.listen("vo/odom", ODOMETRY_TYPE, 1000)
        graph.start_node("visual_odometry")

    def play(self, bag, *rules):
        """Returns when both nodes have had the last frame."""
        rules = f"source:={bag}", "lock_step:=true", "rate:=0", *rules
        rules += ("wait_for:=[visual_odometry,loop_closure]",)
        player = self.graph.start_node("player", *(part for one in rules for part in ("-p", one)))
        self.graph.until(lambda: player.poll() == 0)
        return self.graph.status("visual_odometry"), self.graph.status("loop_closure")

    def edges(self, child):
        every = (edge for message in self.tf for edge in read_transforms(message).edges)
        return [edge for edge in every if edge.child == child]

    def in_map(self):
        return self.edges("odom")[-1].parent_from_child @ self.edges(BASE)[-1].parent_from_child


def command(*arguments):
    """`tracking-nodes map`, in the test's graph. Gives the status and the one line it prints."""
    line = [sys.executable, "-m", "tracking_nodes.cli.main", "map", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    (said,) = (done.stdout + done.stderr).splitlines()
    return done.returncode, said


def shown(graph):
    """What an RViz that is opened now gets."""
    got = {
        one.topic: graph.listen(one.topic, message_type(one.kind), latched(1))
        for one in registry.capability("loop_closure").OUTPUTS
        if one.latched
    }
    graph.until(lambda: all(got.values()))
    return {topic: messages[0] for topic, messages in got.items()}


def assert_same_map(live, replayed):
    """Replay ends with one more correction, which a node, having no end, does not make."""
    ours, theirs = to_arrays(live), to_arrays(replayed)
    assert np.array_equal(ours["features"], theirs["features"])
    assert np.array_equal(ours["keyframes"]["stamp"], theirs["keyframes"]["stamp"])
    for name in ("first", "second", "matches"):
        assert np.array_equal(ours["constraints"][name], theirs["constraints"][name])
    candidates = live.poses(), correct(job_for(live)).poses
    assert min(np.abs(poses - replayed.poses()).max() for poses in candidates) < 1e-4


def test_maps_as_replay_does_and_then_localises_in_that_map(graph, cli, lap, tmp_path):
    robot = Robot(graph)
    pictures = graph.listen("vo/image", IMAGE)
    mapper = graph.start_node("loop_closure")
    nodes = "visual_odometry,loop_closure"
    assert cli("replay", lap, "--nodes", nodes, "--skip-frames", BASE, "--out", "out")[0] == 0
    assert "map_file is empty" in graph.call("loop_closure/save_map").message
    assert not robot.tf

    odometry, mapping = robot.play(lap, NO_WHEELS)
    assert odometry.values["dropped"] == mapping.values["dropped"] == "0"
    assert odometry.values["frames"] == mapping.values["frames"]
    assert int(mapping.values["loops"]) > 0
    assert pictures[-1].header.frame_id == "camera_optical_frame"
    live, replayed = list(map(read_odometry, robot.poses)), read_tum(tmp_path / "out/odometry.tum")
    assert [one.stamp for one in live] == replayed.stamps.tolist()
    assert np.array([one.pose.matrix for one in live]) == pytest.approx(replayed.poses, abs=1e-5)

    for parent, child in pairwise(["map", "odom", BASE]):
        assert {edge.parent for edge in robot.edges(child)} == {parent}
        assert all(a.stamp < b.stamp for a, b in pairwise(robot.edges(child)))
    assert robot.edges(BASE)[-1].parent_from_child.matrix == pytest.approx(live[-1].pose.matrix)
    end = read_tum(tmp_path / "out/trajectory.tum").poses[-1]
    assert robot.in_map().matrix == pytest.approx(end, abs=0.05)

    file = tmp_path / "room.map"
    assert command("save", file.name) == (0, f"saved {file}: {mapping.values['places']} keyframes")
    global_map, saved = read_map(file), file.read_bytes()

    assert_same_map(global_map, read_map(tmp_path / "out/visual_map.npz"))
    mapper.kill()

    graph.start_node("loop_closure", "-p", f"map_file:={file}", "-p", "localise:=true")
    graph.status("loop_closure", "not yet localised")
    views = shown(graph)
    assert len(views[PATH].poses) == len(global_map.keyframes)
    assert views[POINTS].width > 1000
    assert sum(len(marker.points) for marker in views[GRAPH].markers) == 2 * len(
        global_map.constraints
    )

    robot.tf.clear()
    guess = Pose.from_rpy((1, 2, 0), (0, 0, 0.5))
    hint = PoseEstimate(0, "map", guess, np.eye(6))
    graph.connected("initialpose", PoseEstimate).publish(to_ros(hint))
    graph.status("loop_closure", lambda status: status.values["initial_pose.received"] == "1")
    assert not robot.tf
    wheel = graph.publisher("vo/odom", Odometry)
    graph.status(
        "loop_closure", "no view has confirmed", meanwhile=lambda: wheel.publish(to_ros(live[0]))
    )
    assert not robot.tf

    assert graph.call("loop_closure/reset").success
    _, localised = robot.play(lap, NO_WHEELS, "start:=10")
    state = f"localised: {len(global_map.keyframes)} keyframes"
    assert state in localised.message
    assert np.linalg.norm(robot.edges("odom")[-1].parent_from_child.translation) > 1
    assert robot.in_map().matrix == pytest.approx(end, abs=0.1)

    (tmp_path / "cut.map").write_bytes(saved[: len(saved) // 2])
    status, said = command("load", "cut.map")
    assert status == 1
    assert "cut.map is damaged" in said
    (kept,) = graph.call("loop_closure/get_parameters", GetParameters, names=["map_file"]).values
    assert kept.string_value == str(file)
    assert state in graph.status("loop_closure").message
    refusal = graph.call("loop_closure/save_map")
    assert not refusal.success
    assert "localise" in refusal.message
    assert file.read_bytes() == saved


def test_corrects_wheels_and_keeps_sending_during_long_work(graph, lap, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLD", str(tmp_path))
    robot, file = Robot(graph), tmp_path / "new.map"
    script = Path(__file__).with_name("held_loop_closure.py")
    # Out of lock step, it optimises in its worker process as it does on a robot.
    rules = "-p", f"map_file:={file}", "-r", "_lock_step:=_unheard"
    node = graph.start("loop_closure", [sys.executable, script, "--ros-args", *rules])
    graph.status("loop_closure", "waiting for the first keyframe")
    assert "this is a new map" in graph.log(node)
    assert "the map is empty" in graph.call("loop_closure/save_map").message

    odometry, _ = robot.play(lap)
    assert f"TF is off: odom -> {BASE} has another publisher" in odometry.message
    wheels, seen = robot.edges(BASE), read_odometry(robot.poses[-1]).pose
    assert all(a.stamp < b.stamp for a, b in pairwise(wheels))
    assert np.abs(wheels[-1].parent_from_child.matrix - seen.matrix).max() > 0.1
    graph.until(lambda: np.allclose(robot.in_map().matrix, seen.matrix, atol=0.05))

    tf = graph.connected("/tf", Transforms)

    def drive_on(ticks=10):
        """Only the wheels speak, and each of their stamps is answered."""
        for _ in range(ticks):
            wheels.append(replace(wheels[-1], stamp=wheels[-1].stamp + SECOND // 20))
            tf.publish(to_ros(Transforms(0, "", (wheels[-1],))))
            graph.until(lambda: robot.edges("odom")[-1].stamp == wheels[-1].stamp + POST_DATE)

    graph.until((tmp_path / "correct.began").exists)
    drive_on(40)
    saved = ask(graph, tmp_path, "save", drive_on)
    assert saved.message == f"saved {file}: {len(read_map(file).keyframes)} keyframes"
    (tmp_path / "cut.map").write_bytes(file.read_bytes()[:-100])
    assert graph.set("loop_closure", "map_file", str(tmp_path / "cut.map")).successful

    def meanwhile():
        drive_on()
        assert "load_map is still at work" in graph.call("loop_closure/save_map").message

    assert "is damaged" in ask(graph, tmp_path, "load", meanwhile).message
    assert all(a.stamp < b.stamp for a, b in pairwise(robot.edges("odom")))

    assert graph.status("loop_closure").values["optimising"] == "True"
    worker = int((tmp_path / "correct.began").read_text())
    assert worker != node.pid
    node.send_signal(signal.SIGINT)
    assert node.wait(30) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def ask(graph, folder, work, meanwhile):
    """Calls a map service of the held node, and lets it finish after `meanwhile`."""
    began, go = folder / f"{work}.began", folder / f"{work}.go"
    client = graph.node.create_client(Trigger, f"loop_closure/{work}_map")
    graph.until(client.service_is_ready)
    answer = client.call_async(Trigger.Request())
    graph.until(began.exists)
    meanwhile()
    assert not answer.done()
    go.touch()
    graph.until(answer.done)
    began.unlink()
    go.unlink()
    return answer.result()


def test_the_map_command_names_a_missing_node_or_ros(graph, cli, monkeypatch):
    monkeypatch.setattr("tracking_nodes.ros.remote_node._DISCOVERY", 1.0)
    status, _, said = cli("map", "save", "a.map")
    assert status == 1
    assert said.startswith("tracking-nodes: no node offers save_map; ")
    assert "not a valid node name" in cli("map", "load", "a.map", "--node", "a b")[2]

    monkeypatch.delitem(sys.modules, "tracking_nodes.ros.remote_node")
    monkeypatch.delitem(sys.modules, "tracking_nodes.ros.private_node")
    monkeypatch.setitem(sys.modules, "rclpy", None)
    status, _, said = cli("map", "save", "a.map")
    assert status == 1
    assert "rclpy cannot be imported" in said
