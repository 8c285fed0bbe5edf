import numpy as np
import pytest
from support.dense import CRATE, ROOM, at, cell, look, mapper, occupied

import tracking_nodes as tn
from tracking_nodes.storage.occupancy_map import read_grid_file


@pytest.fixture
def saved(tmp_path):
    dense = mapper()
    for index in range(4):
        look(dense, [*ROOM, CRATE], at(), index / 3)
    return dense, dense.save(tmp_path / "room")


def test_a_saved_map_is_nav2s_and_a_ply_and_loads_whole(saved):
    dense, path = saved
    assert np.array_equal(read_grid_file(path).cells, dense.grid().cells)
    header = path.with_suffix(".ply").read_bytes().partition(b"end_header")[0].decode()
    assert f"element vertex {len(dense.cloud().points)}\nproperty float x\n" in header
    loaded = mapper(map_file=path)
    assert occupied(loaded.grid()) == pytest.approx(occupied(dense.grid()))
    assert np.array_equal(loaded.grid().cells, dense.grid().cells)
    assert loaded.cloud().points.mean(0) == pytest.approx(dense.cloud().points.mean(0), abs=0.02)


@pytest.mark.parametrize("localise", [False, True])
def test_a_loaded_map_grows_only_once_the_robot_is_placed_in_it(saved, localise):
    dense = mapper(map_file=saved[1], localise=localise)
    assert not look(dense, ROOM, at(yaw=3), 0)
    dense.set_transform("map", "odom", np.eye(4))
    for index in range(1, 5):
        assert look(dense, ROOM, at(yaw=3), index / 3) != localise
    assert [cell(dense.grid(), x, 0) for x in (-2, 2)] == [-1 if localise else 0, 0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data[:-5], "room.ply is damaged"),
        (lambda data: data.replace(b"version 1", b"version 9"), "has version 9"),
        (None, "has no room.ply beside it"),
    ],
)
def test_a_bad_cloud_is_named(saved, change, words):
    cloud = saved[1].with_suffix(".ply")
    cloud.write_bytes(change(cloud.read_bytes())) if change else cloud.unlink()
    with pytest.raises(tn.Error, match=words):
        mapper(map_file=saved[1])


def test_another_programs_cloud_is_not_replaced(saved, tmp_path):
    (tmp_path / "scan.ply").write_text("ply")
    with pytest.raises(tn.Error, match="is not a dense map's"):
        saved[0].save(tmp_path / "scan")
    assert [one.read_text() for one in tmp_path.glob("scan*")] == ["ply"]
