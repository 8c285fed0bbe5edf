from contextlib import closing
from itertools import count, pairwise

import numpy as np
import pytest
from support.laser import ROOM, cells_apart, room, run
from support.scenes import write_bag

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import PoseEstimate, Scan
from tracking_nodes.messages.grids import GRID_TYPE, read_grid
from tracking_nodes.messages.poses import ESTIMATE_TYPE, read_estimate
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.ros.distro import latched, to_ros
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.floor.floor import Floor, Tour
from tracking_nodes.sources.simulator.floor.route import Route
from tracking_nodes.storage.laser_map import read_map, write_map
from tracking_nodes.storage.occupancy_map import read_grid_file, write_grid


def test_maps_as_replay_does_and_then_localises_in_that_map(graph, cli, tmp_path):
    tf, poses = graph.listen("/tf", TF_TYPE, 1000), graph.listen("laser/pose", ESTIMATE_TYPE)
    maps = graph.listen("map", GRID_TYPE, latched(1))
    mapper, floor = graph.start_node("laser_slam"), room(wheels=False)
    sent = [
        (entry.topic.name, entry.decode(entry.topic.kind)) for entry in floor.read(floor.topics)
    ]
    bag = write_bag(tmp_path / "bag", sent)
    assert cli("replay", bag, "--nodes", "laser_slam", "--out", "out")[0] == 0
    with closing(open_source(tmp_path / "out/bag")) as source:
        replayed = [entry.decode(PoseEstimate) for entry in source.read(["/laser/pose"])]
    save = "map", "save", "room"
    graph.status("laser_slam")
    assert "the map is empty" in cli(*save)[2]
    assert not tf
    assert not maps

    rules = f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[laser_slam]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(poses) == len(replayed))
    assert [(one.stamp, one.pose) for one in map(read_estimate, poses)] == [
        (one.stamp, one.pose) for one in replayed
    ]
    edges = [edge for message in tf for edge in read_transforms(message).edges]
    assert set(map(str, edges)) == {"map -> odom", "odom -> base_link"}
    stamps = [edge.stamp for edge in edges if edge.child == "odom"]
    assert stamps[0] == replayed[0].stamp + SECOND // 5
    assert all(a < b for a, b in pairwise(stamps))

    cells = read_grid_file(tmp_path / "out/map.yaml").cells
    graph.until(lambda: maps and np.array_equal(read_grid(maps[-1]).cells, cells))
    assert cli(*save)[1].startswith(f"saved {tmp_path / 'room.yaml'}")
    mapper.kill()
    before, image = read_grid(maps[-1]), (tmp_path / "room.pgm").read_bytes()

    maps.clear()
    graph.start_node("laser_slam", "-p", f"map_file:={tmp_path / 'room'}")
    graph.until(lambda: maps)
    shown = read_grid(maps[0])
    assert (shown.frame, shown.origin) == ("map", before.origin)
    assert np.array_equal(shown.cells, cells)

    (tmp_path / "cut.yaml").write_text((tmp_path / "room.yaml").read_text().replace("room", "cut"))
    (tmp_path / "cut.pgm").write_bytes(image[: len(image) // 2])
    assert "cut.pgm is damaged" in cli("map", "load", "cut.yaml", "--node", "laser_slam")[2]
    assert "leaves" in graph.call("laser_slam/save_map").message

    poses.clear()
    hint = PoseEstimate(0, "map", Planar(1.2, 1.6, 1.3).spatial, np.zeros((6, 6)))
    graph.connected("initialpose", PoseEstimate).publish(to_ros(hint))
    scanner = graph.connected("scan", Scan)
    graph.status("laser_slam", lambda status: status.values["initial_pose.received"] == "1")
    for _, scan in sent[-5:]:
        scanner.publish(to_ros(scan))
    graph.until(lambda: poses and read_estimate(poses[-1]).stamp == scan.stamp)
    # No mount has been sent to this node, so the pose is the scanner's.
    assert Planar.of(read_estimate(poses[-1]).pose) == pytest.approx((1.5, 1.3, 1.57), abs=0.04)
    assert len(maps) == 1
    assert (tmp_path / "room.pgm").read_bytes() == image


def test_shows_both_places_in_a_symmetric_room_and_keeps_its_own_over_a_restart(
    graph, tmp_path, monkeypatch
):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    tour, stamps = Tour(ROOM[:4], Route([(0, 0), (1.5, 0)]), mount=Pose()), count(SECOND, SECOND)
    write_grid(tmp_path / "bare.yaml", run(Floor("bare", tour))[0].painter()())
    poses = graph.listen("laser/pose", ESTIMATE_TYPE)
    shown = graph.listen("laser/hypotheses", "visualization_msgs/msg/MarkerArray")
    scanner, start = graph.publisher("scan", Scan), ("-p", f"map_file:={tmp_path / 'bare'}")

    def scan_until(done):
        def scan():
            scanner.publish(to_ros(tour.scan(0, next(stamps), np.random.default_rng(0))))
            return graph.wait(done, 0.2)

        graph.until(scan)

    node = graph.start_node("laser_slam", *start)
    scan_until(lambda: shown and len(shown[-1].markers[0].points) == 2 * 6)
    graph.status("laser_slam", "ambiguous: 2 places")
    assert not poses
    hint = PoseEstimate(0, "map", Planar(1.8, 1.6, 3.0).spatial, np.zeros((6, 6)))
    graph.connected("initialpose", PoseEstimate).publish(to_ros(hint))
    scan_until(lambda: len(poses) > 1)
    node.kill()
    node.wait()

    restart = next(stamps)
    graph.start_node("laser_slam", *start)
    scan_until(lambda: read_estimate(poses[-1]).stamp > restart)
    assert read_estimate(poses[-1]).pose.translation[:2] == pytest.approx((2, 1.5), abs=0.05)


def test_extends_a_map_live_and_saves_it_in_place(graph, cli, tmp_path):
    first = run(room([(0, 0), (1, 0)], wheels=False))[0].current_map()()
    path, poses = write_map(tmp_path / "room", first), graph.listen("laser/pose", ESTIMATE_TYPE)
    settings = f"map_file:={path}", "extend:=true", "start_pose:=[0.0,0.0,0.0]"
    graph.start_node("laser_slam", *(word for one in settings for word in ("-p", one)))
    floor = room([(0, 0), (2.2, 0), (2.2, 2.2), (0.5, 2.2)], wheels=False)
    scanner = graph.connected("scan", Scan)
    for scan in (reading for _, reading in floor if isinstance(reading, Scan)):
        scanner.publish(to_ros(scan))
        graph.until(lambda sent=scan: poses and read_estimate(poses[-1]).stamp == sent.stamp)
    assert cli("map", "save", "room")[0] == 0
    saved = read_map(path)
    assert len(saved.graph.keyframes) > len(first.graph.keyframes) + 5
    assert saved.graph.constraints["loop"].any()
    assert cells_apart(saved.grid, run(floor)[0].painter()()) <= 4
