import numpy as np
from filterpy.kalman import update
from numpy.testing import assert_allclose

from tracking_nodes.core.estimation.constant_velocity import (
    ConstantVelocityFilter,
    corrected,
    motion_model,
    planar_filter,
)


def test_the_round_filter_agrees_with_filterpy():
    random, start = np.random.default_rng(0), np.array([3, -2])
    ours, theirs = ConstantVelocityFilter(start, 0.3, 2.0, 1.5), planar_filter(start, 0.09, 2.0)
    for seconds, error, *place in random.uniform(0.01, 2, (50, 4)):
        transition, noise = motion_model(seconds, 1.5, 2)
        ours.predict(seconds)
        theirs.predict(F=transition, Q=noise)
        ours.update(np.array(place), error)
        theirs.update(np.array(place), R=error**2)
        assert_allclose([*ours.place, *ours.velocity], theirs.x, atol=1e-10)
        assert_allclose(ours.error**2, theirs.P[0, 0])
    assert start.tolist() == [3, -2]


def test_a_correction_agrees_with_filterpy():
    random = np.random.default_rng(1)
    state, measured = random.normal(size=6), random.normal(size=3)
    covariance, noise = (np.cov(random.normal(size=(size, 20))) for size in (6, 3))
    expected = update(state, covariance, measured, noise, np.eye(3, 6))
    for ours, theirs in zip(corrected(state, covariance, measured, noise), expected, strict=True):
        assert_allclose(ours, theirs, atol=1e-12)
