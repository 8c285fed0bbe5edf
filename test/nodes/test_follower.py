import signal

import numpy as np
import pytest
from support.following import click, gesture, objects, scan
from support.scenes import read_rows

from tracking_nodes.core.stream.readings import Boxes, Boxes3D, Point, Scan
from tracking_nodes.messages.commands import TEXT_TYPE, TWIST_STAMPED_TYPE, TWIST_TYPE, read_twist
from tracking_nodes.messages.poses import POSE_TYPE
from tracking_nodes.ros.distro import to_ros

AHEAD = {"1": 3 + 0j}


class Rig:
    """Feeds a follower, on a clock of its own that stands still between steps."""

    def __init__(self, graph, *rules):
        self.graph, self.tick = graph, 0
        self.states = graph.listen("follow/state", TEXT_TYPE)
        self.node = graph.start_node("follower", *(w for rule in rules for w in ("-p", rule)))
        self.scans, self.objects = (
            graph.connected(*one) for one in (("scan", Scan), ("fusion/objects", Boxes3D))
        )
        self.clicks = graph.connected("clicked_point", Point)

    def until(self, condition):
        def stepped():
            self.tick += 1
            self.scans.publish(to_ros(scan(self.tick, AHEAD)))
            self.objects.publish(to_ros(objects(self.tick, AHEAD)))
            self.graph.idle(0.03)
            return condition()

        self.graph.until(stepped)

    def choose(self):
        self.until(lambda: self.states)
        self.clicks.publish(to_ros(click(self.tick, 3)))


def test_by_default_it_gives_a_pose_and_has_no_way_to_move_the_robot(graph):
    poses = graph.listen("follow/pose", POSE_TYPE)
    rig = Rig(graph, "timeout:=5.0")
    assert "no objects" in graph.call("follower/follow_nearest").message
    rig.until(lambda: rig.states)
    assert graph.call("follower/follow_nearest").message == "following object 1, 3.0 m away"
    rig.until(lambda: poses)
    assert poses[0].header.frame_id == "base_link"
    assert poses[0].pose.position.x == pytest.approx(3, abs=0.02)
    assert not graph.node.count_publishers("cmd_vel") + graph.node.count_publishers("goal_pose")


def test_silence_stops_it_though_simulated_time_stands_still(graph):
    commands = graph.listen("cmd_vel", TWIST_STAMPED_TYPE)
    rig = Rig(graph, "cmd_vel:=twist_stamped", "use_sim_time:=true")
    rig.choose()
    rig.until(lambda: commands and commands[-1].twist.linear.x > 0)
    assert commands[-1].header.frame_id == "base_link"
    graph.until(lambda: [one.twist.linear.x for one in commands[-3:]] == [0, 0, 0])
    graph.until(lambda: rig.states[-1].data == "stale")
    rig.until(lambda: commands[-1].twist.linear.x > 0)


def test_each_stop_is_sent_without_another_input(graph):
    """A stop that came from the timeout would be `stale`, not `idle`."""
    commands = graph.listen("cmd_vel", TWIST_TYPE)
    rig = Rig(graph, "cmd_vel:=twist", "timeout:=5.0")
    palms = graph.connected("gesture/poses", Boxes)
    stops = (
        lambda: palms.publish(to_ros(gesture(rig.tick + 1, "open_palm"))),
        lambda: graph.call("follower/stop"),
        lambda: graph.call("follower/reset"),
        lambda: rig.node.send_signal(signal.SIGTERM),
    )
    for stop in stops:
        rig.choose()
        rig.until(lambda: commands and commands[-1].linear.x > 0)
        stop()
        graph.until(lambda: commands[-1].linear.x == 0 and rig.states[-1].data == "idle")
        rig.states.clear()
    graph.until(lambda: rig.node.poll() == 0)


def test_a_pause_sends_nav2_to_where_the_robot_is(graph):
    goals = graph.listen("goal_pose", POSE_TYPE)
    rig = Rig(graph, "nav2_goals:=true", "timeout:=5.0")
    graph.until(lambda: graph.node.count_publishers("goal_pose"))
    rig.choose()
    rig.until(lambda: goals)
    graph.call("follower/pause")
    graph.until(lambda: len(goals) == 2)
    assert [one.pose.position.x for one in goals] == pytest.approx([1.8, 0], abs=0.02)


def test_the_loop_closes_through_player_as_in_replay(graph, cli, tmp_path):
    given = "--nodes", "fusion,follower", "-p", "follower.cmd_vel:=twist_stamped"
    status, said, _ = cli("replay", "sim:follow", *given, "--out", "out")
    assert status == 0 and "yes" in said.partition("Arrived behind the person")[2].split("\n")[0]
    rows = read_rows(tmp_path / "out/follow.csv")
    assert list(rows[0]) == ["stamp", "state", "id", "x", "y", "v", "w"]
    replayed = np.array([(row["v"], row["w"]) for row in rows if row["v"]], float)

    commands = graph.listen("cmd_vel", TWIST_STAMPED_TYPE)
    graph.start_node("fusion")
    graph.start_node("follower", "-p", "cmd_vel:=twist_stamped")
    graph.status("fusion"), graph.status("follower")
    rules = "source:=sim:follow", "lock_step:=true", "rate:=0", "wait_for:=[fusion,follower]"
    graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: len(commands) >= 100)
    live = [(one.speed, one.turn_rate) for one in map(read_twist, commands[:100])]
    assert np.array(live) == pytest.approx(replayed[:100], abs=1e-3)
