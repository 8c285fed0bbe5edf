import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tracking_nodes.core.estimation.constant_velocity import motion_model, planar_filter
from tracking_nodes.core.fusion.pairs import cheapest, near_pairs
from tracking_nodes.core.fusion.track_filter import TrackFilter


@pytest.mark.parametrize("span", [30, 400])
def test_near_pairs_are_all_the_discs_that_touch(span):
    random = np.random.default_rng(0)
    first, second = (random.uniform(-span, span, (count, 2)) for count in (200, 300))
    reach, extent = random.exponential(2, 200), random.exponential(2, 300)
    reach[0], extent[0] = 1e9, 250
    true = np.argwhere(cdist(first, second) <= reach[:, None] + extent)
    assert (
        sorted(np.column_stack(near_pairs(first, reach, second, extent)).tolist()) == true.tolist()
    )


@pytest.mark.parametrize("count", [0, 40, 900])
def test_the_cheapest_pairs_are_those_of_a_dense_assignment(count):
    random = np.random.default_rng(1)
    costs = cdist(*random.uniform(0, 1.5 * count**0.5, (2, count, 2)))
    first, second = np.nonzero(costs < 2)
    chosen = cheapest(first, second, costs[first, second], 1.2)
    true = [
        pair
        for pair in zip(*linear_sum_assignment(costs.clip(max=1.2)), strict=True)
        if costs[pair] < 1.2
    ]
    assert list(zip(first[chosen], second[chosen], strict=True)) == true


def test_the_track_filter_is_filterpys():
    ours, theirs = TrackFilter((1, 2), 0.01, 4.0), planar_filter((1, 2), 0.01, 4.0)
    spread = np.array([[0.04, 0.01], [0.01, 0.02]])
    for seconds, place in ((0.1, (1.2, 2.1)), (0.3, (1.9, 2.0)), (0.0, (1.8, 2.2))):
        transition, noise = motion_model(seconds, 1.5, 2)
        ours.predict(seconds, 1.5)
        theirs.predict(F=transition, Q=noise)
        ours.update(place, spread)
        theirs.update(place, spread)
    assert np.allclose(ours.x, theirs.x) and np.allclose(ours.P, theirs.P)
