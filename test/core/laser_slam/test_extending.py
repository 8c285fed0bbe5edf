"""A saved map is extended by another run, or merged with another map."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.laser import centres, miss, room, run, value_at

from tracking_nodes.benchmarks.laser.lifelong import stray_cells
from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.errors import DataError, FileError, ParameterError
from tracking_nodes.core.laser_slam.backdrop import after_edit, overlaid
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.merging import merge
from tracking_nodes.core.laser_slam.parameters import LaserParameters
from tracking_nodes.core.laser_slam.picture import cells_at
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.sources.simulator.floor import floors
from tracking_nodes.sources.simulator.floor.floor import Floor
from tracking_nodes.sources.simulator.floor.route import Route

WALLS = floors.office().walls
SOUTH, EAST = ((0, 0), (12, 0), (12, 3)), ((4, 0), (12, 0), (12, 7), (6, 7))


def office(points, walls=WALLS):
    return Floor("office", replace(floors.office(), walls=walls, route=Route(points, 1.2)))


@cache
def mapped(points):
    return run(office(points))[0].current_map()()


def extended(saved, floor, **values):
    driver = Driver({"extend": True, **values})
    driver.slam.load(saved)
    steps = list(driver.drive(floor))
    driver.pipeline.finish()
    return driver.slam, steps, driver.slam.current_map()()


def shows_both_runs(grid):
    free = value_at(grid, 0, 0), value_at(grid, 7, 7)
    return free == (0, 0) and len(stray_cells(grid, WALLS)) < 5 and len(centres(grid, 100)) > 2200


def turned(grid):
    """The same floor in a picture with another origin, heading and cell."""
    blank = Grid(0, "", np.full((1, 1), -1, np.int8), 0.04, Planar(0.013, 0.2, 0.5).spatial)
    return overlaid(blank, grid, 0.04)


@pytest.mark.parametrize("plain", [False, True])
def test_a_second_run_finds_its_place_and_maps_on(plain):
    saved, floor = mapped(SOUTH), office(EAST)
    count = len(saved.graph.keyframes), len(saved.graph.views)
    slam, steps, after = extended(LaserMap(turned(saved.grid)) if plain else saved, floor)
    assert miss(floor, steps[-1]) < 0.06
    assert shows_both_runs(after.grid)
    assert slam.figures()["loops"] > 0
    assert count == (len(saved.graph.keyframes), len(saved.graph.views))


def test_a_run_that_starts_beyond_the_map_keeps_what_it_saw_there():
    floor = office(((5, 7), (12, 7), (12, 0), (3, 0)))
    _, steps, after = extended(mapped(SOUTH), floor)
    assert steps[0].fix is None
    assert miss(floor, steps[-1]) < 0.06
    assert shows_both_runs(after.grid)


def test_the_same_route_again_adds_no_keyframe_and_redraws_the_furniture():
    saved, cupboard = mapped(SOUTH), floors.box(5.02, 0.82, 5.9, 1.3)
    moved = extended(saved, office(SOUTH, np.concatenate([WALLS, cupboard])))[2]
    back = extended(moved, office(SOUTH))[2]
    assert [value_at(one.grid, 5.4, 0.82) for one in (saved, moved, back)] == [0, 100, 0]
    assert len(back.graph.keyframes) == len(saved.graph.keyframes)


def test_a_run_in_another_building_leaves_the_map_alone_and_keeps_its_own():
    saved = mapped(SOUTH)
    _, steps, after = extended(saved, room())
    assert not any(step.fix for step in steps)
    assert after.grid is saved.grid
    assert len(centres(after.unplaced.grid, 100)) > 400


def test_a_painted_wall_stays_and_an_erased_one_is_drawn_only_if_it_is_seen_again():
    saved = mapped(SOUTH)
    picture, walls = replace(saved.grid, cells=saved.grid.cells.copy()), centres(saved.grid, 100)
    picture.cells[cells_at(picture, np.array([[8.02, 0.62]]))[0]] = 100
    erased = walls[(walls[:, 0] < -1.7) | ((abs(walls[:, 0] - 8) < 0.3) & (walls[:, 1] > 1))]
    picture.cells[cells_at(picture, erased)[0]] = 0
    edited = LaserMap(picture, after_edit(saved.graph, walls, picture))
    grid = extended(edited, office(((6, 0), (12, 0), (12, 2))))[2].grid
    assert value_at(grid, 8.02, 0.62) == 100
    assert 100 in (value_at(grid, 8, 1.38), value_at(grid, 8, 1.42))
    assert centres(grid, 100)[:, 0].min() > -1.7


def test_what_cannot_be_extended_is_named():
    with pytest.raises(ParameterError, match="extend needs a pose graph"):
        LaserParameters(extend=True, algorithm="particles")
    grid = mapped(SOUTH).grid
    with pytest.raises(FileError, match="no free cells"):
        Driver({"extend": True}).slam.load(replace(grid, cells=np.full((9, 9), 100, np.int8)))
    Driver({}).slam.load(damaged := LaserMap(grid, damage="a.graph is damaged"))
    with pytest.raises(FileError, match="is damaged; restore it, or remove it"):
        Driver({"extend": True}).slam.load(damaged)


@pytest.mark.parametrize("plain", [False, True])
def test_two_maps_that_overlap_are_merged(plain):
    first, second = (LaserMap(one.grid) if plain else one for one in map(mapped, (SOUTH, EAST)))
    merged = merge(first, second)
    assert merged.first_from_second == pytest.approx((4, 0, 0), abs=0.05)
    assert shows_both_runs(merged.laser_map.grid)


def test_two_that_do_not_are_refused_even_with_a_pose():
    other = run(room())[0].current_map()()
    with pytest.raises(DataError, match="do not overlap"):
        merge(mapped(SOUTH), other)
    with pytest.raises(DataError, match="do not overlap"):
        merge(mapped(SOUTH), other, Planar(4, 0, 0))


def test_a_place_with_a_twin_needs_a_pose():
    twins = np.concatenate([floors.box(-2, -2, 3, 2), floors.box(1, 1, 1.6, 1.5)])
    twins = np.concatenate([twins, Planar(1, 0, np.pi).apply(twins[4:])])
    same = run(office(((0, 0), (1.2, 0)), twins))[0].current_map()()
    with pytest.raises(DataError, match="look-alike places"):
        merge(same, same)
    merged = merge(same, same, Planar(0.2, -0.1, 0.05))
    assert merged.first_from_second == pytest.approx((0, 0, 0), abs=0.05)
