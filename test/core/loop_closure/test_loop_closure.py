from dataclasses import replace

import numpy as np
import pytest
from support.slam import (
    BASE,
    SMALL,
    Trip,
    altered,
    covered,
    drive,
    film,
    later,
    misses,
    seconds,
)

from tracking_nodes.benchmarks.slam.metrics import false_loops
from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.loop_closure.global_optimization import correct, job_for
from tracking_nodes.core.loop_closure.map_arrays import to_arrays
from tracking_nodes.core.stream.readings import PoseEstimate
from tracking_nodes.sources.simulator import room, twins
from tracking_nodes.sources.simulator.robot import OPTICAL
from tracking_nodes.sources.simulator.simulation import Simulation

ONCE = room.LAP / 2
LAP = drive(lambda time: room.path(2 * time), ONCE + 3)


def between(pairs, first, last):
    return [(t, one) for t, one in pairs if t == "/tf_static" or first <= seconds(one.stamp) < last]


@pytest.fixture(scope="module")
def global_map():
    trip = Trip(closure={}).play(film(LAP, "rgbd"))
    trip.path_in_map()
    return trip.closure.global_map


@pytest.mark.parametrize("kind", ["rgbd", "stereo", "wheels", "mono"])
def test_a_lap_closes_and_the_map_beats_odometry(kind):
    trip, free = Trip(closure={}).play(film(LAP, kind)), kind == "mono"
    truth = Simulation(LAP).truth(OPTICAL if free else BASE)
    own, mapped = (compare(path, truth, free) for path in (trip.path(), trip.path_in_map()))
    assert mapped.matched == own.matched > 0.95 * len(truth.stamps)
    assert mapped.ate < min(own.ate, 0.005 * own.length)
    assert trip.closure.figures()["loops"] > 0
    assert not false_loops(trip.closure.global_map.loops(), truth, mapped.scale)
    if not free:
        assert compare(trip.path_in_map(), truth, True).scale == pytest.approx(1, abs=0.02)
        steps = np.linalg.norm(np.diff(trip.path().poses[:, :3, 3], axis=0), axis=1)
        assert steps.max() < 1.3 * np.median(steps)


def test_one_wrong_edge_does_not_bend_the_map(global_map):
    true = next(constraint for constraint in global_map.constraints if constraint.matches)
    fooled, far = global_map.copy(), len(global_map.keyframes) // 2
    pairs = [global_map.keyframes[number].view.observations["id"][:60] for number in (far, 2)]
    wrong = replace(true, first=2, second=far, pairs=np.column_stack(pairs))
    fooled.constraints.append(wrong)
    plain, tested = correct(job_for(global_map)), correct(job_for(fooled))
    assert tested.kept.tolist() == [*plain.kept, False]
    assert tested.poses == pytest.approx(plain.poses, abs=0.002)


def test_rooms_that_look_alike_stay_two_rooms():
    def quickly(time):
        return twins.path(2 * time)

    tour = drive(quickly, twins.SECONDS / 2, replace(SMALL, rate=8), scene=twins.Twins)
    trip, truth = Trip(closure={}).play(film(tour, "rgbd")), Simulation(tour).truth(BASE)
    assert compare(trip.path_in_map(), truth).ate < 0.15
    assert trip.closure.figures()["loops"] > 0
    every = [loop._replace(kept=True) for loop in trip.closure.global_map.loops()]
    assert not false_loops(every, truth)


@pytest.mark.parametrize("kind", ["rgbd", "stereo", "wheels"])
def test_after_a_break_only_the_map_correction_jumps(kind):
    trip = Trip(closure={}).play(altered(film(LAP, kind), "/image", covered, 8, 10))
    end, truth = trip.located[-1], Simulation(LAP).truth(BASE)
    assert misses(trip.path(), LAP)[-1] > 1 or kind == "wheels"
    assert compare(trip.path_in_map(), truth).ate < 0.1
    home = LAP.path(0).inverse() @ LAP.path(seconds(end.stamp))
    assert end.map_from_base.translation == pytest.approx(home.translation, abs=0.1)


def test_repeating_a_route_levels_off():
    lap, trip, counts = between(film(LAP, "rgbd"), 0, ONCE), Trip(closure={}), []
    for turn in range(5):
        counts.append(len(trip.play(later(lap, turn * ONCE)).closure.global_map.keyframes))
    assert counts[4] - counts[3] <= 0.05 * counts[0]
    assert counts[4] < 2.3 * counts[0]


@pytest.mark.parametrize("kind", ["rgbd", "stereo", "wheels"])
def test_a_robot_finds_itself_in_a_map_and_leaves_it_alone(global_map, kind):
    before, trip = to_arrays(global_map), Trip(closure={"localise": True})
    trip.closure.load(global_map)
    trip.play(between(film(LAP, kind), 5, 9))
    path = trip.path_in_map()
    assert seconds(next(one.stamp for one in trip.located if one.map_from_base)) < 6
    assert len(path.stamps) > 35
    assert misses(path, LAP).max() < 0.15
    after = to_arrays(trip.closure.global_map)
    assert all(before[name].tobytes() == after[name].tobytes() for name in before)


def test_a_robot_that_stands_still_finds_itself_too(global_map):
    still, trip = drive(lambda time: LAP.path(7), 3), Trip(closure={"localise": True})
    trip.closure.load(global_map)
    found = trip.play(film(still, "rgbd")).located[-1].map_from_base
    assert max(found.distance(LAP.path(0).inverse() @ LAP.path(7))) < 0.1


def test_a_robot_that_is_carried_off_finds_itself_again(global_map):
    pairs, trip = film(LAP, "rgbd"), Trip(closure={"localise": True})
    trip.closure.load(global_map)
    trip.play(between(pairs, 0, 2)).play(later(between(pairs, 7, 12), -5))
    found = trip.located[-1].map_from_base
    assert max(found.distance(LAP.path(0).inverse() @ LAP.path(11.9))) < 0.1


def test_an_initial_pose_holds_until_the_camera_knows_better(global_map):
    trip, true = Trip(closure={"localise": True}), LAP.path(0).inverse() @ LAP.path(5)
    trip.closure.load(global_map)
    guess = true @ Pose.from_rpy((0.5, -0.4, 0), (0, 0, 0.3))
    trip.hint(PoseEstimate(0, "map", guess, np.eye(6)))
    trip.play(between(film(LAP, "rgbd"), 5, 7))
    assert max(trip.located[0].map_from_base.distance(guess)) < 1e-6
    assert misses(trip.path_in_map(), LAP)[-1] < 0.1


def test_a_second_day_extends_the_map_in_its_own_frame(global_map):
    first = Trip(closure={}).play(between(film(LAP, "rgbd"), 0, 5))
    second = Trip(closure={})
    second.closure.load(first.closure.global_map)
    path = second.play(between(film(LAP, "rgbd"), 3, 10)).path_in_map()
    assert len(second.closure.global_map.keyframes) > 1.5 * len(first.closure.global_map.keyframes)
    assert len(path.stamps) > 65
    assert misses(path, LAP).max() < 0.2
