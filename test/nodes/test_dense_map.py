from contextlib import closing
from dataclasses import replace

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from support.dense import CAMERA, CAMERA_MOUNT, CRATE, ORANGE, ROOM, at, depth, mapper

import tracking_nodes as tn
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud, Depth, Grid, Image, Scan, Transforms
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.grids import read_grid
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.occupancy_map import read_grid_file

COUNT = 8
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def record(path):
    """Writes a bag, and returns a mapper that got the same through Python."""
    dense, shapes = mapper(), [*ROOM, CRATE]
    with closing(BagWriter(path)) as bag:
        mount = Edge("base_link", "camera", CAMERA_MOUNT)
        bag.write("/tf_static", Transforms(SECOND, "", (mount,)), SECOND)
        for index in range(COUNT):
            stamp, base = SECOND + index * SECOND // 4, at(0.125 * index)
            edge, metres = (
                Edge("odom", "base_link", base, stamp, False),
                depth(shapes, base @ CAMERA_MOUNT),
            )
            for topic, reading in {
                "/tf": Transforms(stamp, "", (edge,)),
                "/camera_info": replace(CAMERA.info(), stamp=stamp, frame="camera"),
                "/image": Image(stamp, "camera", ORANGE),
                "/depth": Depth(stamp, "camera", metres),
                "/scan": Scan(stamp, "base_link", np.full(90, 2, np.float32), 0, 0.03, 0, 0.1, 9),
            }.items():
                bag.write(topic, reading, stamp)
    with tn.open_source(str(path)) as source:
        for _, reading in source:
            if isinstance(reading, Transforms):
                dense.add_transforms(reading)
            elif isinstance(reading, Depth):
                dense.update(ORANGE, depth=reading)
    return dense


def test_live_and_replay_give_the_map_of_the_python_class(graph, cli, tmp_path):
    grids = graph.listen("map", message_type(Grid), LATCHED)
    clouds = graph.listen("dense/points", message_type(Cloud), LATCHED)
    graph.start_node("dense_map")
    dense = record(bag := tmp_path / "drive")
    expected = dense.grid().cells
    assert (expected == 100).sum() > 100

    graph.status("dense_map")
    rules = f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[dense_map]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0)
    graph.until(lambda: grids and np.array_equal(read_grid(grids[-1]).cells, expected))
    graph.until(lambda: clouds and clouds[-1].width == len(dense.cloud().points))
    assert graph.set("dense_map", "map_file", str(tmp_path / "live")).successful
    assert graph.call("dense_map/save_map").success
    assert np.array_equal(read_grid_file(tmp_path / "live").cells, expected)
    graph.publisher("map", Grid, LATCHED)
    status = graph.status("dense_map", "publishes /map too")
    assert [status.values[f"{name}.ignored"] for name in ("depth", "points")] == ["False", "True"]

    dense.finish()
    assert cli("replay", bag, "--nodes", "dense_map", "--out", "out")[0] == 0
    assert np.array_equal(read_grid_file(tmp_path / "out/map.yaml").cells, dense.grid().cells)
    assert len(mapper(map_file=tmp_path / "out/map.yaml").cloud().points) > 3000


def test_in_replay_it_leaves_map_to_laser_slam(tmp_path):
    record(tmp_path / "drive")
    run = tn.replay(tmp_path / "drive", ["dense_map", "laser_slam"], out=tmp_path / "out")
    dense = read_grid_file(run.folder / "dense_map.yaml").cells
    with tn.open_source(str(run.folder / "bag")) as bag:
        last = {topic: one for topic, one in bag if isinstance(one, Grid)}
    assert np.array_equal(last["/dense/map"].cells, dense) and (dense == 100).sum() > 50
    assert np.array_equal(last["/map"].cells, read_grid_file(run.folder / "map.yaml").cells)
