from dataclasses import replace

import numpy as np
import pytest
from support.scenes import write_bag
from support.slam import SMALL, ahead, drive

from tracking_nodes.core.loop_closure.map_arrays import to_arrays
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.sources.simulator.lidar import Spinning
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.storage.visual_map import read_map

NODES = "lidar_odometry,loop_closure"


def test_a_lidar_alone_maps_as_replay_does(graph, cli, tmp_path):
    rig = replace(SMALL, lidar_pattern=Spinning(16, -20, 20, 360))
    entries = Simulation(drive(lambda time: ahead(2 * time), 3, rig)).read(
        ["/tf_static", "/points"]
    )
    bag = write_bag(tmp_path / "bag", [(e.topic.name, e.decode(e.topic.kind)) for e in entries])
    tf, file = graph.listen("/tf", TF_TYPE, 1000), tmp_path / "live.npz"
    graph.start_node("lidar_odometry")
    graph.start_node("loop_closure", "-p", f"map_file:={file}")
    assert cli("replay", bag, "--nodes", NODES, "--out", "out")[0] == 0
    graph.status("lidar_odometry"), graph.status("loop_closure")
    rules = f"source:={bag}", "lock_step:=true", "rate:=0", f"wait_for:=[{NODES}]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0)

    assert graph.status("loop_closure", "mapping").values["sensor"] == "LiDAR"
    assert graph.call("loop_closure/save_map").success
    live, replayed = map(to_arrays, map(read_map, (file, tmp_path / "out/visual_map.npz")))
    assert len(live["keyframes"]) > 1
    assert np.array_equal(live["keyframes"]["stamp"], replayed["keyframes"]["stamp"])
    assert live["surfels"]["point"] == pytest.approx(replayed["surfels"]["point"], abs=1e-4)

    def edges():
        return {str(edge) for message in tf for edge in read_transforms(message).edges}

    graph.until(lambda: len(edges()) > 1)
    assert edges() == {"map -> odom", "odom -> base_footprint"}
