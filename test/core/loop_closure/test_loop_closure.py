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
from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.loop_closure.global_optimization import correct, job_for
from tracking_nodes.core.loop_closure.map_arrays import to_arrays
from tracking_nodes.core.stream.readings import Image, PoseEstimate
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


@pytest.mark.parametrize("kind", ["rgbd", "mono"])
def test_without_a_loop_the_path_is_that_of_odometry(kind):
    trip = Trip(closure={}).play(between(film(LAP, kind), 0, 2))
    assert len(trip.closure.global_map.keyframes) > 3
    assert trip.path_in_map().poses == pytest.approx(trip.path().poses, abs=1e-6)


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


def loaded(global_map, guess=None, **parameters):
    trip = Trip(closure=parameters)
    trip.closure.load(global_map)
    if guess:
        trip.hint(PoseEstimate(0, "map", guess, np.eye(6)))
    return trip


def mirrored(pairs):
    """The same drive in another building."""

    def flip(one):
        name = "pixels" if isinstance(one, Image) else "metres"
        return replace(one, **{name: getattr(one, name)[:, ::-1].copy()})

    return altered(altered(pairs, "/image", flip), "/depth", flip)


def error(trip):
    return " ".join(one.text for one in trip.closure.diagnostics() if one.level is Level.ERROR)


@pytest.fixture(scope="module")
def short_map():
    return Trip(closure={}).play(between(film(LAP, "rgbd"), 4, 7)).closure.global_map


def test_one_view_confirms_an_initial_pose_and_replaces_it(global_map):
    true = LAP.path(0).inverse() @ LAP.path(5)
    trip = loaded(global_map, true @ Pose.from_rpy((0.5, -0.4, 0), (0, 0, 0.3)), localise=True)
    trip.play(between(film(LAP, "rgbd"), 5, 7))
    assert max(trip.located[0].map_from_base.distance(true)) < 0.1
    assert misses(trip.path_in_map(), LAP)[-1] < 0.1


def test_an_initial_pose_in_another_building_adds_nothing_and_loses_nothing(global_map):
    trip = loaded(global_map, Pose()).play(mirrored(between(film(LAP, "rgbd"), 0, 3)))
    assert not any(one.map_from_base or one.edge for one in trip.located)
    assert len(trip.closure.global_map.keyframes) == len(global_map.keyframes)
    assert "has not been recognised" in error(trip)
    with pytest.raises(FileError, match="has not been recognised"):
        trip.closure.current_map()
    seen = len(trip.closure.unjoined().keyframes)
    trip.closure.reset()
    assert len(trip.closure.discarded.maps[0].keyframes) == seen > 3


def test_what_was_seen_before_recognition_is_joined_afterwards(short_map):
    trip = loaded(short_map).play(between(film(LAP, "rgbd"), 0, 5))
    assert trip.located[15].map_from_base is None
    assert misses(trip.path_in_map(), LAP, origin=4).max() < 0.15
    added = trip.closure.global_map.keyframes[len(short_map.keyframes) :]
    assert seconds(added[0].stamp) == 0
    assert trip.closure.unjoined() is None


@pytest.mark.parametrize("localise", [True, False])
def test_a_robot_carried_to_another_building_is_not_located_until_it_is_back(global_map, localise):
    pairs = film(LAP, "rgbd")
    trip = loaded(global_map, Pose(), localise=localise).play(between(pairs, 0, 1))
    size, before = len(trip.closure.global_map.keyframes), len(trip.located)
    trip.play(later(mirrored(between(pairs, 7, 9)), -6))
    assert not any(one.map_from_base or one.edge for one in trip.located[before:])
    assert len(trip.closure.global_map.keyframes) == size
    assert "carried" in error(trip)
    found = trip.play(between(pairs, 3, 5)).located[-1].map_from_base
    assert max(found.distance(LAP.path(0).inverse() @ LAP.path(4.9))) < 0.1
    assert not error(trip)
    assert not any(1 <= seconds(one.stamp) < 3 for one in trip.closure.global_map.keyframes[size:])


def test_wheels_carry_the_place_through_a_break_beyond_the_map(short_map):
    pairs = altered(between(film(LAP, "rgbd", "wheels"), 6, 11), "/image", covered, 9, 10)
    trip = loaded(short_map, LAP.path(4).inverse() @ LAP.path(6)).play(pairs)
    assert all(one.map_from_base for one in trip.located)
    found = trip.located[-1].map_from_base
    assert max(found.distance(LAP.path(4).inverse() @ LAP.path(10.9))) < 0.3


def test_views_that_should_match_and_keep_failing_withdraw_the_place(global_map):
    changed, random = global_map.copy(), np.random.default_rng(0)
    for keyframe in changed.keyframes:
        if 1 < seconds(keyframe.stamp) < 12:
            observations = keyframe.view.observations.copy()
            observations["descriptor"] = random.integers(0, 256, (len(observations), 32))
            keyframe.view = keyframe.view._replace(observations=observations)
    trip = loaded(changed, Pose(), localise=True).play(between(film(LAP, "rgbd"), 0, 6))
    assert trip.located[0].map_from_base
    assert trip.located[-1].map_from_base is None
    assert "5 views that should match the map did not" in error(trip)


def test_a_second_day_extends_the_map_in_its_own_frame(global_map):
    first = Trip(closure={}).play(between(film(LAP, "rgbd"), 0, 5))
    second = Trip(closure={})
    second.closure.load(first.closure.global_map)
    path = second.play(between(film(LAP, "rgbd"), 3, 10)).path_in_map()
    assert len(second.closure.global_map.keyframes) > 1.5 * len(first.closure.global_map.keyframes)
    assert len(path.stamps) > 65
    assert misses(path, LAP).max() < 0.2


def test_a_map_without_scale_still_serves_once_odometry_has_one():
    first = Trip(closure={}).play(between(film(LAP, "mono"), 0, 3))
    trip = Trip(closure={"localise": True, "map_file": "unused"})
    trip.closure.load(first.closure.global_map.copy())
    trip.play(between(film(LAP, "wheels"), 0, 3))
    assert trip.estimates[-1].scale == "wheels"
    assert "TF is off: the map has no scale" in [one.text for one in trip.closure.diagnostics()]
    then, now = first.located[-1], trip.located[-1]
    assert now.edge is None
    # Now the pose is the robot's, which is below the camera.
    places = np.array([one.map_from_base.translation[:2] for one in (then, now)])
    assert np.linalg.norm(places[1] - places[0]) < 0.2 * np.linalg.norm(places[0])
