from dataclasses import replace

import numpy as np
import pytest
from support.laser import miss, room, run, warnings

from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import PoseEstimate

WAY = ((2.5, 0.5), (0.5, 0.5), (0.5, 2.0))


@pytest.fixture(scope="module")
def grid():
    return run(room())[0].painter()()


def guess(*pose, frame="map"):
    return PoseEstimate(0, frame, Planar(*pose).spatial, np.diag([0.25, 0.25, 0, 0, 0, 0.07]))


def localised(grid, floor, hint):
    driver = Driver({})
    driver.slam.load(grid)
    driver.feed(hint)
    return driver.slam, list(driver.drive(floor))


@pytest.mark.parametrize("wheels", [True, False])
def test_a_rough_guess_is_enough_and_the_map_stays_as_it_is(grid, wheels):
    floor, cells = room(WAY, wheels=wheels, beams=(180, 180)), grid.cells.copy()
    slam, steps = localised(grid, floor, guess(3.0, 0.0, 0.35))
    assert max(miss(floor, step) for step in steps) < 0.05
    assert not warnings(slam)
    assert np.array_equal(slam.painter()().cells, cells)


def test_a_map_with_a_turned_origin(grid):
    shift = Planar(10, -4, 2.0)
    floor, moved = room(WAY, beams=(180, 180)), replace(grid, origin=shift.spatial @ grid.origin)
    _, steps = localised(moved, floor, guess(*(shift @ Planar(2.3, 0.8, -0.2))))
    assert shift.to(steps[-1].fix.map_from_base)[:2] == pytest.approx(WAY[-1], abs=0.05)


def test_a_guess_far_from_the_truth_is_reported(grid):
    slam, _ = localised(grid, room(WAY[:1], beams=(180, 180)), guess(30, 0, 0))
    assert "0% of the scan fits the map" in warnings(slam)


def test_without_a_usable_guess_there_is_no_pose_and_no_edge(grid):
    slam, steps = localised(grid, room(WAY[:1]), guess(2.5, 0.5, 0, frame="odom"))
    assert steps[-1].pose is None
    assert slam.edge() is None
    assert "not yet localised" in warnings(slam)
    assert "initialpose ignored: it is in odom" in warnings(slam)
