from dataclasses import replace

import numpy as np
import pytest
from support.fusion import INFO, Yard, at, block
from support.scenes import read_rows, write_bag

from tracking_nodes.core.fusion.fused import TrackedObject
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.readings import (
    Boxes3D,
    Cloud,
    Depth,
    Image,
    Markers,
    Odometry,
    Point,
    Transforms,
)
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.boxes_3d import read_boxes_3d
from tracking_nodes.messages.clouds import read_cloud
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.images import read_depth
from tracking_nodes.messages.poses import read_odometry
from tracking_nodes.ros.distro import latched, to_ros
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation


def objects_of(boxes, velocities):
    for one, velocity in zip(boxes.boxes, velocities.points[["vx", "vy"]].tolist(), strict=True):
        yaw = 2 * np.arctan2(*one.pose.rotation[2:])
        yield TrackedObject(
            one.id, one.label, one.pose.translation, one.size, yaw, velocity, one.score
        )


@pytest.mark.parametrize("lidar", ["/points", "/scan"])
def test_lock_step_equals_replay_and_a_click_starts_the_tracker(graph, cli, tmp_path, lidar):
    simulation = Simulation(Drive(rig=Rig(size=(320, 240))), seconds=2.05)
    entries = simulation.read(["/tf_static", "/tf", "/camera_info", "/image", lidar])
    readings = [(entry.topic.name, entry.decode(entry.topic.kind)) for entry in entries]
    odom_from_scene = simulation.true_pose("base_footprint", simulation.start).inverse()

    def cart(stamp):
        return odom_from_scene.apply(np.array(simulation.true_cart(stamp).centre))

    click = simulation.start + SECOND // 2
    readings.append(("/clicked_point", Point(click, "odom", tuple(cart(click)))))
    bag = write_bag(tmp_path / "bag", readings)
    assert cli("replay", bag, "--nodes", "fusion,tracker", "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/objects.csv")

    kinds = {"objects": Boxes3D, "velocities": Cloud, "target": Odometry, "markers": Markers}
    out = {name: graph.listen(f"fusion/{name}", message_type(k)) for name, k in kinds.items()}
    boxes = graph.boxes()
    for node in ("fusion", "tracker"):
        graph.start_node(node)
    graph.status("tracker")
    graph.status("fusion")
    rules = (f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[fusion,tracker]")
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    # The last sweep ends after the odometry does, which only replay can know.
    graph.until(lambda: player.poll() == 0 and len(out["objects"]) >= 20 <= len(out["velocities"]))
    live = [
        (seconds_text(boxes_3d.stamp), one.id, [*one.centre, *one.size, one.yaw, *one.velocity])
        for boxes_3d, moving in zip(
            map(read_boxes_3d, out["objects"]), out["velocities"], strict=False
        )
        for one in objects_of(boxes_3d, read_cloud(moving))
    ]
    assert len(live) > 0.9 * len(rows) > 50
    for (stamp, number, values), row in zip(live, rows, strict=False):
        assert (stamp, number) == (row["stamp"], row["id"])
        assert values == pytest.approx([float(v) for v in list(row.values())[3:12]], abs=0.00051)

    target = read_odometry(out["target"][-1])
    assert target.pose.translation[:2] == pytest.approx(cart(target.stamp)[:2], abs=0.2)
    last = read_boxes(boxes[-1])
    assert last.detections[0].id.startswith("object-")
    assert last.detections[0].box.centre == pytest.approx(
        simulation.true_box(last.stamp).centre, abs=20
    )
    assert "target" in {marker.ns for marker in out["markers"][-1].markers}


def test_faults_are_named_and_the_node_carries_on(graph):
    yard = Yard(lambda time: [block(4, 0)])
    sweep, image = yard.sweep(0), yard.image(0)
    objects = graph.listen("fusion/objects", message_type(Boxes3D))
    depths = graph.listen("fusion/depth", message_type(Depth))
    clouds = graph.listen("fusion/points", message_type(Cloud))
    graph.publisher("camera_info", type(INFO), latched(1)).publish(
        to_ros(replace(INFO, p=np.eye(3, 4)))
    )
    graph.start_node("fusion")
    graph.status("fusion", "nothing publishes /points")
    lidar, camera = graph.connected("points", Cloud), graph.connected("image", Image)
    times = iter(range(10_000))

    def until(text, points=sweep.points, lag=0):
        def send():
            stamp = at(next(times) / 10)
            camera.publish(to_ros(replace(image, stamp=stamp + lag)))
            lidar.publish(to_ros(Cloud(stamp, sweep.frame, points)))
            graph.idle(0.08)

        return graph.status("fusion", text, meanwhile=send)

    until("no transform from 'camera_optical' to 'lidar'")
    mounts = Edge("base", "lidar", yard.lidar_mount), Edge("base", INFO.frame, yard.camera_mount)
    graph.publisher("tf_static", Transforms, latched(1)).publish(to_ros(Transforms(0, "", mounts)))
    until("the cloud is empty", sweep.points[:0])
    blind = sweep.points[:50].copy()
    blind["x"] = np.nan
    until("all 50 points of the cloud are NaN", blind)
    until(lambda status: status.level == 0)
    assert np.nanmin(read_depth(depths[-1]).metres[200:280, 300:340]) == pytest.approx(
        3.6, abs=0.05
    )
    assert read_cloud(clouds[-1]).points.dtype.names == ("x", "y", "z", "rgb")
    until("the clocks differ", lag=1_700_000_000 * SECOND)
    (solid,) = read_boxes_3d(objects[-1]).boxes
    assert solid.pose.translation[0] == pytest.approx(3.7, abs=0.1)
