import itertools
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.storage.occupancy_map import read_grid_file, write_grid
from tracking_nodes.storage.yaml_file import read_yaml

FIXTURE = Path(__file__).with_name("occupancy_map_1.yaml")
CELLS = [[0, 0, 100], [100, -1, -1]]


def made(seed):
    cells = np.random.default_rng(seed).choice(np.int8([-1, 0, 100]), (20 + seed, 30))
    return Grid(0, "", cells, 0.05, Planar(-1.25 * seed, 2.5).spatial)


def same(one, other):
    placed = (one.resolution, one.origin) == (other.resolution, other.origin)
    return placed and np.array_equal(one.cells, other.cells)


def edited(folder, old="", new=""):
    shutil.copy(FIXTURE.with_suffix(".pgm"), folder)
    (folder / "map.yaml").write_bytes(FIXTURE.read_text().replace(old, new).encode())
    return folder / "map.yaml"


def test_the_files_are_what_nav2_reads(tmp_path):
    grid = read_grid_file(FIXTURE)
    assert (grid.cells.tolist(), grid.origin.translation) == (CELLS, (-1.5, 2, 0))
    path = write_grid(tmp_path / "occupancy_map_1", grid)
    assert read_yaml(path) == read_yaml(FIXTURE)
    assert path.with_suffix(".pgm").read_bytes() == b"P5\n3 2\n255\n" + bytes(
        [0, 205, 205, 254, 254, 0]
    )
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["a b: #1", "v1.2", "x.pgm", "x.yaml", "X.YML", "12", "büro"])
def test_it_comes_back_cell_for_cell_by_any_name(tmp_path, name):
    path = write_grid(tmp_path / name, made(1))
    assert same(read_grid_file(tmp_path / name), made(1))
    assert same(read_grid_file(path), made(1))


@pytest.mark.parametrize(
    ("old", "new", "cells"),
    [
        ("0.196", "0.25", CELLS),
        ("\n", "\r\n", CELLS),
        ("image", "\ufeffimage", CELLS),
        ("mode: trinary\n", "", CELLS),
        ("negate: 0", "negate: true", [[100, 100, 0], [0, 100, 100]]),
        ("trinary", "raw", [[-1, -1, 0], [0, -1, -1]]),
        ("trinary", "Scale", [[0, 0, 100], [100, 0, 0]]),
    ],
)
def test_maps_of_other_tools(tmp_path, old, new, cells):
    assert read_grid_file(edited(tmp_path, old, new)).cells.tolist() == cells


def test_a_picture_from_a_paint_program(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.uint8([[(9, 0, 0, 255), (255,) * 4, (0, 0, 0, 0)]]))
    grid = read_grid_file(edited(tmp_path, "occupancy_map_1.pgm", "a.png"))
    assert grid.cells.tolist() == [[100, 0, -1]]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("0.05", "0,05", "resolution"),
        ("0.05", "-1", "out of range"),
        (", 0]", "]", "origin must be"),
        ("trinary", "binary", "mode must be"),
        ("negate: 0\n", "", "lacks negate"),
        ("_1.pgm", "_2.pgm", "map's image: cannot read"),
    ],
)
def test_a_wrong_description_is_named(tmp_path, old, new, said):
    with pytest.raises(FileError, match=said):
        read_grid_file(edited(tmp_path, old, new))


@pytest.mark.parametrize("suffix", [".yaml", ".pgm"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    path = write_grid(tmp_path / "map", made(1))
    whole = path.with_suffix(suffix).read_bytes()
    for length in range(0, len(whole) - 1, 7):
        path.with_suffix(suffix).write_bytes(whole[:length])
        with pytest.raises(FileError):
            read_grid_file(path)


@pytest.mark.parametrize("name", ["map.yaml", "map.pgm"])
def test_another_file_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine: 1")
    with pytest.raises(FileError, match="exists and is not"):
        write_grid(tmp_path / "map", made(1))
    assert (tmp_path / name).read_text() == "mine: 1"


def test_a_kill_at_any_point_of_a_save_leaves_a_whole_map(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    found, move = [], Path.replace
    for last in range(4):
        path, moves = write_grid(tmp_path / "map", made(1)), itertools.count()
        assert len(list(tmp_path.iterdir())) == 2

        def replace(draft, target, last=last, moves=moves):
            if next(moves) == last:
                raise Killed
            return move(draft, target)

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(Path, "replace", replace)
            write_grid(path, made(2))
        found.append([seed for seed in (1, 2) if same(read_grid_file(path), made(seed))])
    assert found == [[1], [1], [2], [2]]
