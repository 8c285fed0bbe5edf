import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from support.laser import ROOM, centres, room, run

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.global_search import GlobalSearch
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid

HERE = Planar(2.1, 0.7, 2.3)
WALLS = np.linspace(ROOM[:, 0], ROOM[:, 1], 40).reshape(-1, 2)


@pytest.mark.parametrize("resolution", [0.02, 0.05, 0.13, 0.3])
def test_the_best_hypothesis_is_the_true_pose_at_any_resolution_and_origin(resolution):
    origin, size = Planar(-3, -9, 0.7), round(14 / resolution)
    cells = np.full((size, size), 10, np.int8)
    walls = origin.inverse().apply(np.linspace(ROOM[:, 0], ROOM[:, 1], 400).reshape(-1, 2))
    cells[tuple((walls / resolution).astype(int).T[::-1])] = 90
    search = GlobalSearch(Grid(0, "", cells, resolution, origin.spatial))
    best, second = search.search(HERE.inverse().apply(WALLS), most=2)
    assert not HERE.to(best.map_from_base).exceeds(0.25, 0.06)
    assert best.map_from_base.to(second.map_from_base).exceeds(0.5, 0.2)
    assert 1 >= best.score > second.score


def test_empty_space_round_the_floor_costs_no_memory():
    grid = run(room())[0].painter()()
    wide = replace(grid, cells=np.pad(grid.cells, (0, 5000), constant_values=-1))
    points = HERE.inverse().apply(centres(grid, 100))
    expected = GlobalSearch(grid).search(points)
    tracemalloc.start()
    found, peak = GlobalSearch(wide).search(points), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == expected
    assert peak < wide.cells.nbytes / 5


@pytest.mark.parametrize(
    ("value", "points"), [(-1, WALLS), (100, WALLS), (0, WALLS[:0]), (0, WALLS * np.nan)]
)
def test_without_floor_or_points_there_is_no_hypothesis(value, points):
    grid = Grid(0, "", np.full((9, 9), value, np.int8), 0.05, Pose())
    assert GlobalSearch(grid).search(points) == []
