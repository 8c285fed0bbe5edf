import math

import numpy as np
import pytest
from support.slam import BASE, Trip, drive, film, planar

from tracking_nodes.benchmarks.slam.metrics import false_loops
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.opposite_views import opposite_match
from tracking_nodes.core.loop_closure.trail import ViewTrail
from tracking_nodes.core.visual_odometry.keyframe import decode
from tracking_nodes.sources.simulator.simulation import Simulation

SECONDS = 9


def there_and_back(time):
    """Along the room's south side, a half turn, and most of the way back."""
    turned = (1 + math.tanh((time - 5) / 1.2)) / 2
    return planar(-3 + 5.5 * math.sin(math.pi * time / 10), -2.6 + 0.3 * turned, math.pi * turned)


BACK = drive(there_and_back, SECONDS)


@pytest.fixture(scope="module")
def trip():
    return Trip(closure={}).play(film(BACK, "rgbd"))


def test_a_depth_camera_closes_a_loop_on_its_way_back(trip):
    loops = trip.closure.global_map.loops()
    assert sum(one.kept and one.earlier_from_later[0, 0] < -0.5 for one in loops) >= 3
    assert not false_loops(loops, Simulation(BACK).truth(BASE))


def misses_from(trip, off):
    """For each keyframe that closed a loop: metres to its match, from a guess so far off."""
    global_map, trail, misses = trip.closure.global_map, ViewTrail(), []
    closing = {
        global_map.keyframes[one.second].stamp: one.second
        for one in global_map.constraints
        if one.matches
    }
    for payload in (one for estimate in trip.estimates for one in estimate.keyframes):
        trail.add(decode(payload.data))
        if number := closing.get(payload.stamp):
            earlier = np.arange(len(global_map.keyframes)) < number - 8
            pose = global_map.keyframes[number].map_from_view
            guess = pose @ matrices.from_vector(np.array(off))
            if match := opposite_match(global_map, trail, earlier, earlier, guess):
                placed = global_map.keyframes[match.keyframe].locate(match.keyframe_from_view)
                misses.append(math.dist(placed[:3, 3], pose[:3, 3]))
    return misses


@pytest.mark.parametrize("off", [(0, 0, 0.8, 0, 0, 0), (0.2, 0.1, -0.5, 0, 0.05, 0)])
def test_odometrys_guess_may_be_off(trip, off):
    misses = misses_from(trip, off)
    assert len(misses) >= 2
    assert max(misses) < 0.06


def test_a_guess_that_is_far_off_finds_no_wrong_place(trip):
    assert max(misses_from(trip, (0, 0, 2.5, 0, 0, 0)), default=0) < 0.06
