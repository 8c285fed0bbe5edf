"""The nodes that `robot.launch.xml` starts by default, on a small recording of the room."""

import dataclasses
import sys
from contextlib import closing
from functools import cache

import numpy as np

from support.data import ROOT
from support.launch_reader import read_launch
from support.scenes import write_bag
from tracking_nodes.core.stream.readings import Boxes, Boxes3D, Odometry
from tracking_nodes.messages.convert import READERS, message_type
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation

CAPABILITIES = ("tracker", "visual_odometry", "loop_closure", "fusion", "gesture")
NODES = (*CAPABILITIES, "tf_tree")
OUTPUTS = {
    "tracker/target": Boxes,
    "vo/odom": Odometry,
    "fusion/objects": Boxes3D,
    "fusion/target": Odometry,
    "gesture/hands": Boxes,
}
RIG = Rig(size=(320, 240), rate=10)
_TOPICS = ("/tf_static", "/camera_info", "/depth", "/image", "/scan", "/points")
"""Without the wheels, so that visual odometry owns `odom`."""


class Recording:
    def __init__(self, seconds):
        self.simulation = simulation = Simulation(Drive(room.path, seconds, RIG))
        entries = simulation.read(_TOPICS)
        self.readings = [(one.topic.name, one.decode(one.topic.kind)) for one in entries]

    def box(self, seconds=0):
        """The cart, as `initial_box`."""
        box = self.simulation.true_box(self.simulation.start + seconds * 10**9)
        return str([round(side) for side in box]).replace(" ", "")

    def bag(self, folder):
        return write_bag(folder, self.readings)


@cache
def recording(seconds=5):
    return Recording(seconds)


def commands(file, scratch, **arguments):
    """By node: what a launch file runs, but from the source tree."""
    arguments = {"rviz": "false", **{name: str(value) for name, value in arguments.items()}}
    main = sys.executable, "-m", "tracking_nodes.nodes.main"
    return {
        node.name: [*main, node.executable, *node.command(ROOT, scratch)[1:]]
        for node in read_launch(ROOT / "launch" / file, ROOT, **arguments)
    }


def listen(node, namespace=""):
    """By output topic: a list that fills with its readings."""
    from tracking_nodes.ros.build import message_class

    heard = {topic: [] for topic in OUTPUTS}
    for topic, kind in OUTPUTS.items():
        name = message_type(kind)

        def take(message, readings=heard[topic], read=READERS[kind][name]):
            readings.append(read(message))

        node.create_subscription(message_class(name), f"{namespace}/{topic}", take, 1000)
    return heard


def replayed(cli, bag, out, box, *options):
    rules = "--nodes", ",".join(CAPABILITIES), "-p", f"tracker.initial_box:={box}"
    status, _, errors = cli("replay", bag, *rules, "--out", out, *options)
    assert status == 0, errors
    with closing(open_source(out / "bag")) as source:
        return {
            topic: [entry.decode(kind) for entry in source.read([f"/{topic}"])]
            for topic, kind in OUTPUTS.items()
        }


def assert_same(live, offline):
    """But for the last sweeps, which wait for later odometry: only replay knows that none comes."""
    for topic, every in offline.items():
        assert len(live[topic]) >= max(len(every) - 2 * topic.startswith("fusion"), 10), topic
        readings = every[: len(live[topic])]
        assert [one.stamp for one in live[topic]] == [one.stamp for one in readings], topic
        for ours, theirs in zip(live[topic], readings, strict=True):
            assert _leaves(ours) == _leaves(theirs), (topic, ours.stamp)


def _leaves(value):
    if dataclasses.is_dataclass(value):
        value = dataclasses.astuple(value)
    if isinstance(value, tuple | np.ndarray):
        return [_leaves(part) for part in value]
    return round(value, 6) if isinstance(value, float) else value
