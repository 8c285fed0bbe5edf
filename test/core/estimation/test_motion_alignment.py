import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tracking_nodes.core.estimation import motion_alignment
from tracking_nodes.core.estimation.motion_alignment import MotionAlignment, MotionPairs

EYE = np.eye(3)


def pairs(matrix=EYE, seed=0, extent=(1, 1, 1), offset=0.0, count=40):
    """The reference sees the whole motion, with noise and an offset whose sigma is 1."""
    random = np.random.default_rng(seed)
    true = random.normal(size=(count, 3)) * extent
    reference = random.normal(true + offset, 0.05)
    whole = np.tile(EYE, (count, 1, 1))
    return MotionPairs(true @ np.linalg.inv(matrix).T, reference, whole, whole, 0.01)


@pytest.mark.parametrize("scale", [0.001, 0.9, 1000])
@pytest.mark.parametrize("mirror", [1, -1])
def test_scale_and_rotation_are_found_within_their_sigmas(scale, mirror):
    rotation = mirror * Rotation.from_rotvec([0.5, -1.9, 0.8]).as_matrix()
    alignment = MotionAlignment(pairs(scale * rotation, offset=0.7))
    fit = alignment.similarity()
    assert alignment.rejects(EYE)
    assert not alignment.rejects(scale * rotation)
    assert abs(fit.scale / scale - 1) < 3 * fit.scale_sigma < 0.02
    assert (
        Rotation.from_matrix(fit.rotation @ rotation.T).magnitude() < 4 * fit.rotation_sigma < 0.04
    )


def test_false_alarms_come_at_the_stated_rate(monkeypatch):
    monkeypatch.setattr(motion_alignment, "FALSE_ALARM_RATE", 0.05)
    alarms = [MotionAlignment(pairs(seed=seed)).rejects(EYE) for seed in range(1000)]
    assert 0.03 < np.mean(alarms) < 0.07


def test_motion_along_one_axis_shows_the_scale_but_not_the_rotation():
    alignment = MotionAlignment(pairs(2 * EYE, extent=(1, 0, 0)))
    fit = alignment.similarity()
    assert fit.scale == pytest.approx(2, rel=0.03)
    assert fit.rotation_sigma > 0.9
    assert len(alignment.arrangements()) == 8
    assert np.array_equal(alignment.arrangements()[0][1], EYE)


def test_without_motion_nothing_is_observable_or_rejected():
    alignment = MotionAlignment(pairs(2 * EYE, extent=(0, 0, 0)))
    assert not alignment.rejects(EYE)
    assert alignment.similarity().scale_sigma > 0.9


def test_a_small_or_passing_disagreement_is_tolerated():
    slight = MotionAlignment(pairs(1.05 * EYE))
    assert slight.rejects(EYE)
    assert not slight.rejects(EYE, tolerance=0.1)
    glitched = pairs()
    glitched.measured[7] = 500
    assert MotionAlignment(glitched).rejects(EYE)
    assert not MotionAlignment(glitched, outliers=1).rejects(EYE)
