"""Extending and merging saved maps, from the command line and from Python."""

import pytest
from support.laser import room, run, value_at

import tracking_nodes as tn
from tracking_nodes.storage.laser_map import read_map, write_map
from tracking_nodes.storage.tum_file import read_tum


@pytest.fixture
def maps(tmp_path):
    for name, route in (("a", [(0, 0), (2, 0)]), ("b", [(1, 0.5), (2, 0.5), (2, 2)])):
        write_map(tmp_path / name, run(room(route))[0].current_map()())


def test_merge_writes_a_map_with_a_graph_and_replaces_nothing_unasked(cli, maps, tmp_path):
    status, said, _ = cli("map", "merge", "a", "b.yaml")
    assert status == 0
    assert "m of wall agree" in " ".join(said.split())
    assert "keyframes" in cli("info", "merged.yaml")[1]
    assert "add --overwrite" in cli("map", "merge", "a", "b")[2]
    assert "do not overlap" in cli("map", "merge", "a", "b", "--out", "c", "--pose", "40,0,0")[2]
    assert "x, y and yaw" in cli("map", "merge", "a", "b", "--out", "c", "--pose", "1,2")[2]
    assert not (tmp_path / "c.yaml").exists()
    merged = tn.merge_maps(tmp_path / "a", tmp_path / "b", tmp_path / "c", pose=(1.1, 0.4, 0))
    assert merged.first_from_second == pytest.approx((1, 0.5, 0), abs=0.05)


def test_a_replay_that_never_finds_its_place_keeps_its_own_map(cli, maps, tmp_path):
    given = "-p", "laser_slam.map_file:=a.yaml", "-p", "laser_slam.extend:=true"
    _, said, _ = cli("replay", "sim:corridor", "--nodes", "laser_slam", "--out", "out", *given)
    assert "its own map is in map.unplaced.yaml" in " ".join(said.split())
    assert (tmp_path / "out/map.pgm").read_bytes() == (tmp_path / "a.pgm").read_bytes()
    assert value_at(read_map(tmp_path / "out/map.unplaced.yaml").grid, 30, 0) == 0


def test_a_replay_that_extends_a_map_has_a_pose_for_every_scan(tmp_path):
    first = tn.replay("sim:office", nodes=["laser_slam"], out=tmp_path / "one")
    given = {"laser_slam.map_file": str(tmp_path / "one/map.yaml"), "laser_slam.extend": True}
    tn.replay("sim:office", nodes=["laser_slam"], parameters=given, out=tmp_path / "two")
    one, two = (read_tum(tmp_path / name / "laser_trajectory.tum") for name in ("one", "two"))
    assert two.poses == pytest.approx(one.poses, abs=0.05)
    assert (
        len(read_map(tmp_path / "two/map").graph.keyframes) == first.summary["laser_slam"]["places"]
    )
