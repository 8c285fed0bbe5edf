"""Whatever is switched on, each child frame has one node that may publish it."""

from itertools import product

import pytest
from support.data import ROOT
from support.launch_reader import declared_arguments, read_launch

from tracking_nodes import registry
from tracking_nodes.core.stream.outputs import TF
from tracking_nodes.registry import CAPABILITIES

CHILDREN = {
    "visual_odometry": ["the robot"],
    "lidar_odometry": ["the robot"],
    "loop_closure": ["odom"],
    "laser_slam": ["odom", "the robot"],
    "target_locator": ["target"],
}


def test_these_are_all_the_nodes_that_send_an_edge():
    senders = (
        name
        for name in CAPABILITIES
        if any(one.topic == TF for one in registry.capability(name).OUTPUTS)
    )
    assert set(senders) == set(CHILDREN)


@pytest.mark.parametrize("path", sorted((ROOT / "launch").iterdir()), ids=lambda path: path.name)
def test_no_frame_has_two_owners(path):
    switches = [name for name in declared_arguments(path) if name in CHILDREN]
    given = {"bag": "x", "rviz": "false", "view": "robot", "namespace": "", "use_sim_time": "false"}
    for values in product(("true", "false"), repeat=len(switches)):
        nodes = read_launch(path, ROOT, **given, **dict(zip(switches, values, strict=True)))
        senders = [node.name for node in nodes if {"publish_tf": "never"} not in node.parameters]
        owned = [child for name in senders for child in CHILDREN.get(name, ())]
        if any({"publish_odom": "false"} in node.parameters for node in nodes):
            owned.remove("the robot")
        assert len(owned) == len(set(owned)), (switches, values)
