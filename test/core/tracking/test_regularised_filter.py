import numpy as np
import pytest
from scipy import fft

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.regularised_filter import RegularisedFilter
from tracking_nodes.core.vision.search_window import Window, peak_of

WINDOW = Window(Box(0, 0, 30, 50), 3.0, 36)


def features(seed):
    shape = (6, WINDOW.rows, WINDOW.columns)
    return np.random.default_rng(seed).normal(0, 1, shape).astype(np.float32)


def test_it_follows_the_target_and_not_the_larger_background():
    first = features(0)
    learned = RegularisedFilter(WINDOW, fft.rfft2(first * WINDOW.taper))
    target = np.zeros(first.shape, bool)
    target[:, WINDOW.inside[0], WINDOW.inside[1]] = True
    moved = np.where(np.roll(target, (2, -3), (1, 2)), np.roll(first, (2, -3), (1, 2)), first)
    peak = peak_of(learned.respond(fft.rfft2(moved * WINDOW.taper)), centred=True)
    assert (peak.dx / 2, peak.dy / 2) == pytest.approx((-3, 2), abs=0.1)


def test_it_learns_a_new_look_off_centre_and_remembers_the_old():
    old, new = (fft.rfft2(features(seed) * WINDOW.taper) for seed in (0, 1))
    learned = RegularisedFilter(WINDOW, old)
    for _ in range(20):
        learned.learn(new, 2.0, -1.0, 1.0)
    for spectrum, place in ((old, (0, 0)), (new, (2, -1))):
        peak = peak_of(learned.respond(spectrum), centred=True)
        assert (peak.dx / 2, peak.dy / 2) == pytest.approx(place, abs=0.1)
