"""The default nodes, live, through one fault after another. Time is judged by the data's stamps."""

import random
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support import malformed, suite
from support.live import Graph

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.messages.diagnostics import DIAGNOSTICS_TYPE, read_statuses
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.ros.build import build
from tracking_nodes.ros.distro import latched, to_ros
from tracking_nodes.storage.mounts import write_mount

PERIOD = SECOND // 10
RESUMES_WITHIN = 2 * SECOND
BASE = "base_footprint"
OUTPUT = {
    "tracker": "tracker/target",
    "visual_odometry": BASE,
    "loop_closure": "odom",
    "fusion": "fusion/objects",
    "gesture": "gesture/hands",
}
"""A topic, or the child of an edge on TF."""


class Robot:
    """Its sensors go to and fro through the recording, so that time can run on for ever."""

    def __init__(self, graph, folder):
        self.graph, self.recording = graph, suite.recording()
        for edge in suite.RIG.mounts:
            write_mount(folder / "mounts.yaml", edge)
        self.commands = suite.commands(
            "robot.launch.xml",
            folder,
            initial_box=self.recording.box(),
            mounts_file=folder / "mounts.yaml",
        )
        self.processes = {name: graph.start(name, one) for name, one in self.commands.items()}
        self.heard = suite.listen(graph.node) | {BASE: [], "odom": []}
        self._tf = graph.listen("/tf", TF_TYPE, 1000)
        self._reports = graph.listen("diagnostics", DIAGNOSTICS_TYPE)
        self.said = {name: [] for name in suite.NODES}
        """The stamp at which each status came, and the status."""
        self.frames, self.sensors = {}, {}
        for topic, reading in self.recording.readings:
            if topic != "/tf_static" and reading.stamp % PERIOD == 0:
                self.frames.setdefault(reading.stamp, {})[topic] = reading
        stamps = sorted(self.frames)
        for topic, reading in self.frames[stamps[0]].items():
            self.sensors[topic] = graph.publisher(topic, type(reading))
        self._order, self._start = stamps + stamps[-2:0:-1], stamps[0]
        self.stamp, self.loss, self._due = stamps[0] - PERIOD, 0.0, 0.0
        self._random = random.Random(0)
        graph.until(lambda: self.sort() or all(self.said.values()))
        graph.until(lambda: self.sensors["/image"].get_subscription_count() == 4)

    def original(self, stamp):
        return self._order[(stamp - self._start) // PERIOD % len(self._order)]

    def sort(self):
        while self._tf:
            for edge in read_transforms(self._tf.pop(0)).edges:
                self.heard[edge.child].append(edge)
        while self._reports:
            for status in read_statuses(self._reports.pop(0)):
                self.said.setdefault(status.node, []).append((self.stamp, status))

    def run(self, done):
        def tick():
            self.sort()
            if time.monotonic() > self._due:
                self._due, self.stamp = time.monotonic() + PERIOD / SECOND, self.stamp + PERIOD
                for topic, reading in self.frames[self.original(self.stamp)].items():
                    if self._random.random() >= self.loss:
                        self.sensors[topic].publish(to_ros(replace(reading, stamp=self.stamp)))
            return done()

        assert self.graph.wait(tick, 90), {n: one[-1][1].message for n, one in self.said.items()}

    def run_for(self, seconds):
        end = self.stamp + seconds * SECOND
        self.run(lambda: self.stamp >= end)

    def says(self, node, words):
        """Runs until it does, and gives the status."""
        first = len(self.said[node])
        self.run(lambda: any(words in one.message for _, one in self.said[node][first:]))
        return next(one for _, one in self.said[node][first:] if words in one.message)

    def longest_gap(self, node, since):
        stamps = [one.stamp for one in self.heard[OUTPUT[node]] if one.stamp > since]
        return np.diff([since, *stamps, self.stamp]).max()

    def assert_on_the_cart(self):
        found = self.heard["tracker/target"][-1]
        true = self.recording.simulation.true_box(self.original(found.stamp))
        (target,) = found.detections
        assert target.box.centre == pytest.approx(true.centre, abs=true.w / 3)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with closing(Graph(folder / "logs")) as graph:
        robot = Robot(graph, folder)
        robot.run(lambda: all(robot.heard.values()))
        yield robot
    for log in sorted((folder / "logs").iterdir()):
        assert "Traceback" not in log.read_text(), log


@pytest.fixture
def robot(running):
    yield running
    assert [name for name, one in running.processes.items() if one.poll() is not None] == []


@pytest.mark.parametrize("victim", suite.NODES)
def test_a_killed_node_comes_back_and_the_others_carry_on(robot, victim):
    if victim in ("tracker", "visual_odometry"):
        # Far from the start, where beginning afresh would look the same.
        robot.run(lambda: robot.original(robot.stamp) >= max(robot.frames) - SECOND)
    robot.processes[victim].kill()
    robot.processes[victim].wait()
    killed = robot.stamp
    robot.run_for(2)
    correction = robot.heard["odom"][-1].parent_from_child
    before, reports = {topic: len(one) for topic, one in robot.heard.items()}, robot.said[victim]
    reports.clear()
    robot.processes[victim] = robot.graph.start(victim, robot.commands[victim])
    # It is ready once it has warmed up and DDS has discovered it, which its first status shows.
    robot.run(lambda: reports)
    ready = robot.stamp
    robot.says(victim, "restarted while the rest ran on (restart 1)")
    robot.run_for(3)

    fed = {"visual_odometry": {"loop_closure", "fusion"}}.get(victim, set())
    for node in suite.CAPABILITIES:
        since = ready if node in {victim, *fed} else killed
        assert robot.longest_gap(node, since) <= RESUMES_WITHIN, node
    robot.assert_on_the_cart()
    said = " | ".join(status.message for _, status in reports)
    if victim == "visual_odometry":
        assert "odom carries on from its last pose" in said
        for topic, field in (("vo/odom", "pose"), (BASE, "parent_from_child")):
            last, first = (getattr(robot.heard[topic][before[topic] + k], field) for k in (-1, 0))
            assert np.linalg.norm(last.translation) > 1
            assert max(last.distance(first)) < 0.4, "a few frames' motion"
        stale = f"odom -> {BASE} is stale"
        assert any(stale in one.message for at, one in robot.said["tf_tree"] if at > killed)
        # The map's edge stays, until a known place shows the motion that odometry has missed.
        latest, edge = robot.heard["odom"][-1].parent_from_child, robot.heard[BASE][-1]
        truth = robot.recording.simulation.true_pose
        # `odom` begins once the mounts have come, and the robot drives meanwhile.
        start = robot.heard[BASE][0]
        odom_from_world = (
            start.parent_from_child @ truth(BASE, robot.original(start.stamp)).inverse()
        )
        true = odom_from_world @ truth(BASE, robot.original(edge.stamp))
        misses = latest.distance(correction), (latest @ edge.parent_from_child).distance(true)
        assert min(map(max, misses)) < 0.3
    if victim == "tf_tree":
        mounts = robot.graph.listen("/tf_static", TF_TYPE, latched(10))
        robot.run(lambda: mounts)
        assert len(read_transforms(mounts[0]).edges) == len(suite.RIG.mounts)
    tree = robot.said["tf_tree"][-1][1]
    assert tree.level < 2, tree.message
    assert (tree.values["parent of odom"], tree.values[f"parent of {BASE}"]) == ("map", "odom")


def test_malformed_messages_are_named_and_cost_nothing(robot):
    since = robot.stamp
    listeners = {
        "/image": (malformed.images, ("tracker", "visual_odometry", "fusion", "gesture")),
        "/points": (malformed.clouds, ("fusion",)),
        "/scan": (malformed.scans, ("gesture",)),
    }
    for topic, (cases, nodes) in listeners.items():
        for message, words in cases(robot.stamp):
            robot.sensors[topic].publish(build(message))
            for node in nodes:
                assert robot.says(node, words).level == 2
                assert robot.processes[node].poll() is None
    unstamped = replace(robot.frames[robot.original(robot.stamp)]["/image"], stamp=0)
    robot.sensors["/image"].publish(to_ros(unstamped))
    robot.says("visual_odometry", "left out 1 of image's messages for their stamps")
    for node in suite.CAPABILITIES:
        assert robot.longest_gap(node, since) <= SECOND, node
        assert robot.said[node][-1][1].values["rewinds"] == "0"
    robot.assert_on_the_cart()


def test_a_loss_of_30_percent_is_measured_and_borne(robot):
    since, robot.loss = robot.stamp, 0.3
    first = robot.heard["vo/odom"][-1]
    robot.run_for(14)
    for node, name in (
        ("tracker", "image"),
        ("visual_odometry", "image"),
        ("visual_odometry", "depth"),
        ("fusion", "points"),
        ("gesture", "scan"),
    ):
        status = robot.says(node, f"{name} has gaps: about")
        assert float(status.values[f"{name}.loss"]) == pytest.approx(0.3, abs=0.1)
    robot.loss = 0.0
    for node in suite.CAPABILITIES:
        assert robot.longest_gap(node, since) <= RESUMES_WITHIN, node
    robot.assert_on_the_cart()
    last, truth = robot.heard["vo/odom"][-1], robot.recording.simulation.true_pose
    then, now = (truth(BASE, robot.original(one.stamp)) for one in (first, last))
    assert max((first.pose.inverse() @ last.pose).distance(then.inverse() @ now)) < 0.2


def test_three_passes_of_a_looping_bag(robot, tmp_path):
    """In real time. The last check, since `player` takes the sensors' place."""
    graph, bag = robot.graph, robot.recording.bag(tmp_path / "bag")
    for publisher in robot.sensors.values():
        graph.node.destroy_publisher(publisher)
    graph.status("tracker", "nothing publishes")
    robot.sort()
    for readings in (*robot.heard.values(), *robot.said.values()):
        readings.clear()
    rules = f"source:={bag}", "loop:=true", f"wait_for:={list(suite.CAPABILITIES)}"
    graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    for node in suite.CAPABILITIES:
        graph.status(node, lambda status: int(status.values["rewinds"]) >= 4)
    robot.sort()
    start, end = min(robot.frames), max(robot.frames)
    for node, output in OUTPUT.items():
        stamps = np.array([one.stamp for one in robot.heard[output] if one.stamp < end + SECOND])
        passes = np.split(stamps, np.flatnonzero(np.diff(stamps) < -SECOND) + 1)
        for stamps in passes[:3]:
            assert stamps[0] - start <= SECOND, node
            assert np.diff([*stamps, end]).max() <= RESUMES_WITHIN, node
        assert len(passes) >= 3
        assert any("time jumped back" in status.message for _, status in robot.said[node])
    ends = [one for one in robot.heard["tracker/target"] if one.stamp > end - SECOND]
    assert ends
    assert all(one.detections for one in ends)
