"""The pose graph beside Nav2's two files."""

import os
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from support.laser import room, run

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.laser_slam.backdrop import graph_of
from tracking_nodes.core.laser_slam.canvas import GridCanvas
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.storage.graph_file import digest_of
from tracking_nodes.storage.laser_map import read_map, write_map
from tracking_nodes.storage.occupancy_map import write_grid

HERE = Path(__file__).parent


@cache
def mapped(metres=1.5):
    return run(room([(0, 0), (metres, 0)]), clear_range=2.0, max_range=4.0)[0].current_map()()


def rewritten(path, **changes):
    with np.load(path) as archive:
        arrays = {name: changes.get(name, lambda it: it)(archive[name]) for name in archive}
    with path.open("wb") as file:
        np.savez(file, **arrays)


def test_it_comes_back_whole(tmp_path):
    saved = mapped()
    grid, graph, note, damage, _ = read_map(write_map(tmp_path / "a", saved))
    assert sorted(one.name for one in tmp_path.iterdir()) == ["a.graph", "a.pgm", "a.yaml"]
    assert not (note or damage)
    assert np.array_equal(graph.poses, saved.graph.poses)
    assert np.array_equal(graph.constraints, saved.graph.constraints)
    assert [one.stamp for one in graph.keyframes] == [one.stamp for one in saved.graph.keyframes]
    assert np.array_equal(GridCanvas().paint(graph).cells, grid.cells)


def test_a_backdrop_comes_back(tmp_path):
    grid = mapped().grid
    graph = read_map(write_map(tmp_path / "a", LaserMap(grid, graph_of(LaserMap(grid))))).graph
    assert all(one.fixed for one in graph.keyframes)
    assert digest_of(GridCanvas().paint(graph)) == digest_of(grid)


def test_version_1_still_opens():
    grid, graph, note, damage, _ = read_map(HERE / "laser_map_1.yaml")
    assert not (note or damage)
    assert (len(graph.keyframes), len(graph.constraints)) == (2, 1)
    assert np.array_equal(GridCanvas().paint(graph).cells, grid.cells)


def test_an_edited_picture_counts_and_another_one_sets_the_graph_aside(tmp_path):
    grid, path = mapped().grid, write_map(tmp_path / "a", mapped())
    cells = grid.cells[:, :-10].copy()
    assert not cells[30, 40:45].any()
    cells[30, 40:45] = 100
    edited = read_map(write_grid(path, replace(grid, cells=cells)))
    assert "has been edited" in edited.note
    assert (len(edited.graph.painted), edited.graph.views) == (5, [])

    other = read_map(write_grid(path, replace(grid, cells=grid.cells[::-1, ::-1])))
    assert (other.graph, other.note) == (None, "a.graph is not of this picture, so it is not used")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"tracking_nodes_laser_graph": lambda _: 2}, "has version 2"),
        ({"surfaces": lambda rows: rows * np.nan}, "out of range"),
        ({"surfaces": lambda rows: rows[1:]}, "do not fit together"),
        ({"keyframes": lambda rows: rows[:1]}, "do not fit together"),
        ({"views": lambda rows: np.array([None])}, "is damaged"),
        ({"voids": lambda rows: rows.ravel()}, "another layout"),
        ({"resolution": lambda _: 1e-9}, "more cells than"),
        (None, "is damaged"),
    ],
)
def test_a_bad_graph_is_named_and_the_picture_still_read(tmp_path, changes, said):
    path, file = write_map(tmp_path / "a", mapped()), tmp_path / "a.graph"
    if changes:
        rewritten(file, **changes)
    else:
        file.write_bytes(file.read_bytes()[:5000])
    found = read_map(path)
    assert found.graph is None
    assert said in found.damage
    assert digest_of(found.grid) == digest_of(mapped().grid)


def test_only_a_graph_is_replaced_or_removed(tmp_path):
    (tmp_path / "a.graph").write_text("mine")
    with pytest.raises(FileError, match="is not a pose graph"):
        write_map(tmp_path / "a", mapped())
    for name, saved in (
        ("b", mapped()),
        ("a", LaserMap(mapped().grid)),
        ("b", LaserMap(mapped().grid)),
    ):
        write_map(tmp_path / name, saved)
    assert [one.read_text() for one in tmp_path.glob("*.graph")] == ["mine"]


def test_a_kill_at_any_point_of_a_save_leaves_a_graph_with_its_own_picture(tmp_path, monkeypatch):
    (folder := tmp_path / "maps").mkdir()
    old, new, states, rename = mapped(0.7), mapped(), [], Path.replace
    write_map(folder / "a", old)

    def watched(self, target):
        rename(self, target)
        states.append(shutil.copytree(folder, tmp_path / str(len(states))))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched)
        write_map(folder / "a", new)
    found = [read_map(state / "a") for state in states]
    assert not any(one.note or one.damage for one in found)
    counts = [len(one.graph.keyframes) for one in (old, old, new, new, new, new)]
    assert [len(one.graph.keyframes) for one in found] == counts
    # An empty draft of this very instant might be another process's, and would be left.
    for path in states[3].glob(".*"):
        os.utime(path, (0, 0))
    write_map(states[3] / "a", new)
    assert sorted(one.name for one in states[3].iterdir()) == ["a.graph", "a.pgm", "a.yaml"]
