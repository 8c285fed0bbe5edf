from dataclasses import replace

import numpy as np
import pytest
from support.laser import ROOM, miss, room, run, warnings

import tracking_nodes as tn
from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import PoseEstimate, Transforms
from tracking_nodes.sources.simulator.floor.floor import Floor, Tour
from tracking_nodes.sources.simulator.floor.floors import aisles, box, outline
from tracking_nodes.sources.simulator.floor.route import Route
from tracking_nodes.sources.simulator.scanner import Scanner
from tracking_nodes.storage.occupancy_map import write_grid

WAY = ((2.5, 0.5), (0.5, 0.5), (0.5, 2.0))
OTHER = outline([(-0.9, -4), (1.2, -3), (1.6, 6), (-0.7, 5)])
PEOPLE = np.concatenate(
    [box(z.real, z.imag, z.real + 0.3, z.imag + 0.3) for z in np.exp(0.8j * np.arange(8))]
)
REARRANGED = np.concatenate([ROOM[:4], box(2, -1, 3, -0.4), box(0.5, 2.2, 1.5, 2.8)])
_DOOR = [[(4.02, -1.52), (4.02, -0.5)], [(4.02, 0.5), (4.02, 3.02)]]
_NEXT_ROOM = np.concatenate([box(4.2, -2, 10, 4)[:3], box(6, 1, 7, 2.5)])
OPEN_DOOR = np.concatenate([np.delete(ROOM, 1, axis=0), _DOOR, _NEXT_ROOM])
ALL_AISLES = [(0, 0), (0, -2), (0, 0), (16, 0), (16, 3), (0, 3), (0, 6), (16, 6), (16, 9), (0, 9)]
BARE = ROOM[:4]
"""It looks the same after a half turn about its centre."""


@pytest.fixture(scope="module")
def bare():
    return run(Floor("bare", Tour(BARE, Route([(0, 0), (1.5, 0)]))))[0].painter()()


@pytest.fixture(scope="module")
def grid():
    return run(room())[0].painter()()


def guess(*pose, frame="map"):
    return PoseEstimate(0, frame, Planar(*pose).spatial, np.diag([0.25, 0.25, 0, 0, 0, 0.07]))


NEAR = guess(0.3, -0.2, 0.1)


def localised(grid, floor, hint=None, **values):
    driver = Driver(values)
    driver.slam.load(grid)
    if hint:
        driver.feed(hint)
    return driver.slam, list(driver.drive(floor))


class Stander(Driver):
    """A robot whose wheels do not turn."""

    def __init__(self, grid, hint=NEAR, **values):
        super().__init__(values)
        self.stamp = SECOND
        self.slam.load(grid)
        if hint:
            self.feed(hint)


def stand(robot, walls, seconds):
    tour, steps = Tour(walls, Route([(0, 0)]), Scanner(beams=(180, 180)), mount=Pose()), []
    for _ in range(round(5 * seconds)):
        robot.stamp += SECOND // 5
        scan = tour.scan(0, robot.stamp, np.random.default_rng(robot.stamp))
        wheels = Edge("odom", scan.frame, Pose(), robot.stamp, static=False)
        steps += robot.feed(Transforms(robot.stamp, "", (wheels,))) + robot.feed(scan)
    return steps


def error(slam):
    return " ".join(one.text for one in slam.diagnostics() if one.level is Level.ERROR)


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
    slam, steps = localised(grid, room(WAY, beams=(180, 180)), guess(30, 0, 0), global_search=False)
    assert not any(step.pose for step in steps)
    assert "0% of the scan fits the map, 100% lies outside it" in error(slam)


def test_a_robot_that_stands_still_is_located_by_its_first_scan(grid):
    assert all(step.pose for step in stand(Stander(grid), ROOM, 1))


def test_the_map_of_another_room_gives_no_pose_and_no_edge(grid):
    robot = Stander(grid)
    assert not any(step.pose for step in stand(robot, OTHER, 4))
    assert robot.slam.edge() is None
    assert not robot.slam.figures()["located"]
    assert "do not confirm the initial pose" in error(robot.slam)
    assert "give initialpose again" in error(robot.slam)


def test_a_carried_robot_loses_its_pose_until_it_is_put_back(grid):
    robot = Stander(grid)
    stand(robot, ROOM, 1)
    away = stand(robot, OTHER, 4)
    assert not any(step.pose for step in away[1:])
    assert robot.slam.edge() is None
    assert "carried" in error(robot.slam)
    back = stand(robot, ROOM, 5)
    assert back[-1].fix.map_from_base == pytest.approx((0, 0, 0), abs=0.05)
    assert not warnings(robot.slam)


def test_a_scanner_that_dips_to_the_floor_loses_only_that_scan(grid):
    robot = Stander(grid, global_search=False)
    stand(robot, ROOM, 1)
    # Each scan's result comes with the next scan.
    stand(robot, np.concatenate([ROOM, [[(1.0, -1.5), (1.0, 3.0)]]]), 0.2)
    assert not stand(robot, ROOM, 0.2)[0].pose
    assert "the view has changed at once" in warnings(robot.slam)
    assert not error(robot.slam)
    assert max(step.fix.map_from_base.length for step in stand(robot, ROOM, 4)) < 0.05


def corridor(*recesses):
    """Each recess is 1.5 m long, in the left wall, from the given x."""
    left = [((x, 1), (x, 1.6), (x + 1.5, 1.6), (x + 1.5, 1)) for x in recesses]
    return outline(
        [(-5, -1), (-5, 1), *(one for recess in left for one in recess), (5, 1), (5, -1)]
    )


def test_a_carry_to_a_corridor_that_looks_alike_stops_the_pose_at_once():
    way = Route([(0, 0), (3, 0), (-3, 0)], speed=2.0)
    robot = Stander(run(Floor("corridor", Tour(corridor(-2.5, 1.5), way)))[0].painter()())
    assert stand(robot, corridor(-2.5, 1.5), 0.6)[-1].pose
    assert not any(step.pose for step in stand(robot, corridor(-4.5, -0.75, 3.2), 4)[1:])
    assert "carried" in error(robot.slam)


def test_a_robot_at_the_edge_of_the_map_is_found_by_the_part_that_is_mapped(grid):
    cells = grid.cells.copy()
    cells[:, round((2.8 - grid.origin.translation[0]) / grid.resolution) :] = -1
    floor = room(WAY, beams=(180, 180))
    _, steps = localised(replace(grid, cells=cells), floor)
    assert miss(floor, steps[-1]) < 0.05


def test_a_new_guess_ends_the_error_at_once(grid):
    robot = Stander(grid, guess(2.5, 1, 1.5), global_search=False)
    stand(robot, ROOM, 6)
    assert error(robot.slam)
    robot.feed(guess(0.2, 0.2, 0))
    assert stand(robot, ROOM, 0.4)[-1].fix.map_from_base == pytest.approx((0, 0, 0), abs=0.05)


@pytest.mark.parametrize("walls", [np.concatenate([ROOM, PEOPLE]), REARRANGED, OPEN_DOOR])
def test_people_furniture_and_doors_withdraw_nothing(grid, walls):
    robot = Stander(grid)
    steps = stand(robot, walls, 10)[5:]
    assert max(step.fix.map_from_base.length for step in steps) < 0.05


def test_beyond_the_map_the_pose_follows_odometry_and_its_covariance_grows(grid):
    route = Route([(0, 0), (8, 0), (8, 2)], speed=1.5)
    floor = Floor("beyond", Tour(OPEN_DOOR, route, Scanner(beams=(180, 180))))
    slam, steps = localised(grid, floor, guess(0, 0, 0))
    assert max(miss(floor, step) for step in steps) < 0.1
    assert steps[-1].pose.covariance[0, 0] > 2 * steps[5].pose.covariance[0, 0]
    assert not warnings(slam)


def test_without_a_usable_guess_there_is_no_pose_and_no_edge(grid):
    slam, steps = localised(
        grid, room(WAY[:1]), guess(2.5, 0.5, 0, frame="odom"), global_search=False
    )
    assert steps[-1].pose is None
    assert slam.edge() is None
    assert "not yet localised" in warnings(slam)
    assert "initialpose ignored: it is in odom" in warnings(slam)


@pytest.mark.parametrize("hint", [None, guess(30, 0, 0), guess(-0.5, 1, 3.1)])
def test_no_guess_and_a_wrong_one_both_end_at_the_true_place(grid, hint):
    floor = room(WAY, beams=(180, 180))
    slam, steps = localised(grid, floor, hint)
    assert max(miss(floor, step) for step in steps if step.fix) < 0.05
    assert steps[-1].fix
    assert slam.figures()["found_by_search"] == 1
    assert not warnings(slam)


def test_a_robot_that_is_carried_across_the_room_finds_itself(grid):
    robot, there = Stander(grid), Planar(2.5, 0.4, 2.0)
    stand(robot, ROOM, 1)
    steps = stand(robot, there.inverse().apply(ROOM), 4)
    assert not any(there.to(step.fix.map_from_base).exceeds(0.05, 0.02) for step in steps[15:])


def test_another_building_is_searched_in_vain_and_then_reported(grid):
    hall = outline([(-1, -1), (9, -2), (10, 3), (4, 2), (-2, 4)])
    route = Route([(0, 0), (8, 0), (0, 1), (4, 1)], speed=2.0)
    slam, steps = localised(grid, Floor("hall", Tour(hall, route, Scanner(beams=(180, 180)))))
    assert not any(step.pose for step in steps)
    assert "no place in the map fits" in error(slam)


def test_aisles_are_ambiguous_until_the_robot_has_seen_which_it_is():
    tour = replace(aisles(), scanner=Scanner(beams=(180, 180), reach=4.0))
    grid = run(Floor("aisles", replace(tour, route=Route(ALL_AISLES, speed=2.0))))[0].painter()()
    floor = Floor("aisle", replace(tour, route=Route([(9, 3), (0, 3), (0, -2)], speed=1.5)))
    _, steps = localised(grid, floor)
    truth = floor.poses([steps[10].tracked.stamp])[0]
    assert steps[10].ambiguous
    abreast = [round(one.y) for one in steps[10].hypotheses if abs(one.x - truth[0]) < 0.1]
    assert sorted(abreast) == [0, 3, 6, 9]
    assert steps[-1].fix
    assert max(miss(floor, step) for step in steps if step.fix) < 0.05


def test_a_symmetric_room_is_ambiguous_unless_there_is_a_guess(bare):
    robot = Stander(bare, None)
    assert not any(step.pose for step in stand(robot, BARE, 2))
    assert "ambiguous: 2 places" in warnings(robot.slam)
    robot.feed(NEAR)
    assert max(step.fix.map_from_base.length for step in stand(robot, BARE, 7)) < 0.05


@pytest.mark.parametrize(
    ("place", "restarted", "start", "found"),
    [
        ([[0.05, 0, 0]], False, (), (0, 0)),
        ([[-1, 0, 0], [-1, 0, 0]], True, (), (0, 0)),  # The wheels have rolled on since.
        ([[0, 0, 0]], True, (2.0, 1.5, 3.1), (0, 0)),
        ([[0, 0, 0]], False, (2.0, 1.5, 3.1), (2, 1.5)),
        ([[0.6, 0, 0]], False, (), None),  # It was moved while it was off.
        *((damaged, False, (), None) for damaged in ("x", None, [[1, 2]], [[np.nan] * 3], {})),
    ],
)
def test_the_last_pose_is_tried_first(bare, place, restarted, start, found):
    robot = Stander(bare, None, start_pose=start)
    robot.slam.checkpoint.place, robot.slam.checkpoint.restarted = place, restarted
    fix = stand(robot, BARE, 0.4)[-1].fix
    assert (fix and fix.map_from_base[:2]) == (found and pytest.approx(found, abs=0.05))


def test_the_python_api_gives_the_hypotheses(bare, tmp_path):
    write_grid(tmp_path / "bare.yaml", bare)
    scan = Tour(BARE, Route([(0, 0)]), mount=Pose()).scan(0, SECOND, np.random.default_rng(0))
    with tn.LaserSlam(map_file=str(tmp_path / "bare.yaml")) as slam:
        update = slam.update(scan)
    assert (update.state, update.pose) == ("ambiguous", None)
    places = sorted(pose[:2, 3].tolist() for pose in update.hypotheses)
    assert np.array(places) == pytest.approx(np.array([(0, 0), (2, 1.5)]), abs=0.05)
