import math
from dataclasses import replace

import numpy as np
import pytest
from support.laser import cells_apart, miss, room, run, warnings

from tracking_nodes.benchmarks.laser.metrics import false_loops
from tracking_nodes.benchmarks.laser.trials import Driver, circle, park
from tracking_nodes.core.laser_slam.canvas import GridCanvas
from tracking_nodes.core.laser_slam.floor_graph import Uncertainty, optimised
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.sources.simulator.floor import floors
from tracking_nodes.sources.simulator.floor.floor import BASE, Floor, WheelErrors
from tracking_nodes.sources.simulator.floor.route import Route


def thinned(tour, **changes):
    scanner = replace(tour.scanner, rate=2.5, beams=(240, 240), instant=True)
    return Floor("floor", replace(tour, scanner=scanner, **changes))


@pytest.mark.parametrize("odometer", [WheelErrors(scale=1.0), None])
def test_a_blank_corridor_is_flagged_and_keeps_the_length_that_wheels_give(odometer):
    floor, driver, said = thinned(floors.corridor(), odometer=odometer), Driver({}), []
    for step in driver.drive(floor):
        said.append((warnings(driver.slam), step))
    text, middle = said[len(said) // 2]
    assert text.startswith("degenerate")
    assert ("without odometry" in text) == (odometer is None)
    assert middle.pose.covariance[0, 0] > 100 * middle.pose.covariance[1, 1]
    assert not said[0][0]
    assert not said[-1][0]
    if odometer:
        assert miss(floor, step) < 0.15


def test_identical_aisles_give_no_false_loop():
    way = [(0, 0), (16, 0), (16, 3), (0, 3), (0, 6), (12, 6)]
    floor = thinned(floors.aisles(), route=Route(way, 1.2))
    slam, steps = run(floor)
    graph = slam.mapper.graph
    assert false_loops(graph, floor.truth(BASE)) == 0
    assert miss(floor, steps[-1]) < 0.05

    first = Grids.of_surfaces(
        (one.local_from_base, one.oriented_scan) for one in graph.keyframes[:25]
    )
    twin = first.match(
        steps[-1].tracked.oriented_scan.surfaces, np.array([(12.0, 0, 0)]), (1, 1), 0.3
    )
    assert twin.scores[0] > 0.9


@pytest.fixture(scope="module")
def ring():
    floor = Floor("ring", floors.ring())
    return floor, *run(floor)


def test_a_loop_with_five_metres_of_drift_closes(ring):
    floor, slam, steps = ring
    last = steps[-1].tracked
    assert math.dist(last.local_from_base[:2], floor.poses([last.stamp])[0, :2]) > 5
    assert miss(floor, steps[-1]) < 0.1
    assert false_loops(slam.mapper.graph, floor.truth(BASE)) == 0


def test_an_injected_false_edge_is_rejected(ring):
    graph = ring[1].mapper.graph
    before, _ = optimised(*graph.job())
    graph.constraint(20, 110, Planar(), Uncertainty((0.01, 0.003), np.zeros(2), 0.0), loop=True)
    after, kept = optimised(*graph.job())
    graph.constraints = graph.constraints[:-1]
    assert kept[:-1].all()
    assert not kept[-1]
    assert after[:, :2] == pytest.approx(before[:, :2], abs=0.01)


def test_a_map_that_is_drawn_bit_by_bit_is_the_one_drawn_at_once():
    driver = Driver({})
    painters = [driver.slam.painter() for _ in driver.drive(room())]
    grids = [paint() for paint in painters]
    graph = driver.slam.mapper.graph
    whole = GridCanvas().paint(graph)
    assert np.array_equal(grids[-1].cells, whole.cells)
    assert not np.array_equal(grids[9].cells, whole.cells)
    assert np.array_equal(painters[9]().cells, grids[9].cells)


def test_the_particle_filter_draws_the_same_room():
    floor = room(noise=0.005)
    slam, steps = run(floor, algorithm="particles")
    assert miss(floor, steps[-1]) < 0.02
    assert cells_apart(slam.painter()(), run(floor)[0].painter()()) <= 3


def test_a_parked_robot_adds_nothing():
    """`bench laser` parks it for an hour."""
    keyframes, growth = park({}, 100)
    assert keyframes == 0
    assert growth < 0.05


def test_repeating_a_route_levels_off():
    places = circle({}, 4, [(3.0, 0.0), (0.0, 0.0)])
    assert places[0] > 15
    assert places[3] - places[2] <= 2
