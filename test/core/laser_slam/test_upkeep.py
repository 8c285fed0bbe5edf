"""What moves stays out of the map, what was moved is redrawn, and cost follows the floor."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from support.laser import ROOM, centres, room, run, value_at

from tracking_nodes.benchmarks.laser.lifelong import stray_cells
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.laser_slam import upkeep
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.parameters import LaserParameters
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.views import ScanView, pruned
from tracking_nodes.sources.simulator.floor.floor import Floor
from tracking_nodes.sources.simulator.floor.floors import box
from tracking_nodes.sources.simulator.floor.lived_in import Accompanied, posts, walker

STRAIGHT = (0, 0), (3, 0)


def grid_of(tour, **values):
    return run(Floor("room", tour), **values)[0].painter()()


@pytest.mark.parametrize("company", [walker(-0.5), walker(0, 0.7), posts])
def test_company_stays_out_of_the_map(company):
    grid = grid_of(Accompanied.of(room(STRAIGHT).tour, company))
    assert not len(stray_cells(grid, ROOM))
    assert len(centres(grid, 100)) > 400


def test_the_legs_of_chairs_stay_in():
    legs = [(x, y) for x in np.arange(0, 3, 0.4) for y in (-0.62, -1.02)]
    walls = np.concatenate([ROOM, *(box(x, y, x + 0.04, y + 0.04) for x, y in legs)])
    occupied = centres(grid_of(replace(room(STRAIGHT).tour, walls=walls)), 100)
    assert max(np.hypot(*(occupied - leg).T).min() for leg in legs) < 0.1


def test_min_range_leaves_out_what_is_near():
    tour = room([(0, 0), (0.1, 0)]).tour
    tour = replace(tour, walls=np.concatenate([ROOM, box(-0.4, -0.2, -0.3, 0.2)]))
    assert len(stray_cells(grid_of(tour), ROOM)) > 5
    assert not len(stray_cells(grid_of(tour, min_range=0.6), ROOM))
    with pytest.raises(ParameterError, match="below max_range"):
        LaserParameters(min_range=5.0, max_range=5.0)


def test_a_route_that_is_driven_again_is_redrawn_and_its_old_scans_dropped(monkeypatch):
    monkeypatch.setattr(upkeep, "_PRUNE_FROM", 100)
    tour = room([(0, 0), *[(1.5, 0), (0, 0)] * 9], turn_rate=2.0).tour

    def cupboard(route, time):
        x = 0.02 if time < 0.85 * route.seconds else 1.52
        return box(x, 1.02, x + 0.9, 1.5)

    slam, steps = run(Floor("room", Accompanied.of(tour, cupboard)))
    grid, graph = slam.painter()(), slam.mapper.graph
    drawn = [ScanView(*step.fix[1:3], step.tracked.oriented_scan) for step in steps]
    assert (value_at(grid, 0.4, 1.02), value_at(grid, 1.9, 1.02)) == (0, 100)
    assert len(graph.keyframes) < sum(step.tracked.key for step in steps) / 2
    assert len(graph.views) < len(drawn)
    assert len(pruned(drawn, graph.poses, 0.05)) < 0.7 * len(drawn)


def test_a_picture_takes_one_byte_for_each_cell_of_its_bounding_box():
    scan, grids = run(room([(0, 0), (0.1, 0)]))[1][0].tracked.oriented_scan, Grids(0.05)
    for at in (0.0, 150.0):
        grids.insert(scan, Planar(at, at))
    grids.picture()
    tracemalloc.start()
    grid, peak = grids.picture(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value_at(grid, 150.5, 150) == 0
    assert peak < 1.1 * grid.cells.size
