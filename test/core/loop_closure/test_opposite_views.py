import math

import numpy as np
import pytest
from support.slam import BASE, Trip, drive, film, planar

from tracking_nodes.benchmarks.slam.metrics import false_loops
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.opposite_views import opposite_match
from tracking_nodes.core.loop_closure.trail import Trail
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


@pytest.mark.parametrize(
    ("off", "found"),
    [
        ((0, 0, 0.8, 0, 0, 0), True),
        ((0.2, 0.1, -0.5, 0, 0.05, 0), True),
        ((0, 0, 2, 0, 0, 0), False),
    ],
)
def test_the_guess_may_be_off_but_no_wrong_place_is_taken(trip, off, found):
    global_map, trail = trip.closure.global_map, Trail()
    loop = [one for one in global_map.constraints if one.matches][-1]
    later = global_map.keyframes[loop.second]
    for payload in (one for estimate in trip.estimates for one in estimate.keyframes):
        if payload.stamp <= later.stamp:
            trail.add(decode(payload.data))
    earlier = np.arange(len(global_map.keyframes)) < loop.second - 8
    guess = later.map_from_view @ matrices.from_vector(np.array(off))
    match = opposite_match(global_map, trail, earlier, earlier, guess)
    assert bool(match) == found
    if match:
        placed = global_map.keyframes[match.keyframe].locate(match.keyframe_from_view)
        assert placed == pytest.approx(later.map_from_view, abs=0.06)
