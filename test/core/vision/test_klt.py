import cv2
import numpy as np
import pytest

from tracking_nodes.core.vision.klt import Pyramid, follow
from tracking_nodes.core.vision.stereo import disparities

GRID = np.mgrid[80:241:20, 60:181:20].reshape(2, -1).T.astype(float)


def texture(seed):
    random = np.random.default_rng(seed)
    layers = [cv2.resize(random.random((3 * n, 4 * n)), (320, 240), None, 0, 0, 2) for n in (4, 20)]
    return (20 + 100 * sum(layers)).clip(0, 255).astype(np.uint8)


def warped(picture, matrix):
    return cv2.warpAffine(picture, np.array(matrix, float), (320, 240), flags=cv2.INTER_CUBIC)


def test_patches_are_found_from_far_off_whatever_the_exposure():
    moved = warped(texture(0), [[1, 0, 11.3], [0, 1, -7.6]]) // 2 + 30
    found, likeness = follow(Pyramid(texture(0)), GRID, Pyramid(moved), GRID, 3)
    assert likeness.min() > 0.95
    assert found == pytest.approx(GRID + np.array([11.3, -7.6]), abs=0.15)


def test_a_predicted_warp_undoes_roll_and_zoom():
    matrix = cv2.getRotationMatrix2D((160, 120), 25, 1.2)
    true = GRID @ matrix[:, :2].T + matrix[:, 2]
    warps = np.tile(np.linalg.inv(matrix[:, :2]), (len(GRID), 1, 1))
    source, target = Pyramid(texture(0)), Pyramid(warped(texture(0), matrix))
    found = follow(source, GRID, target, true + 1.5, 1, warps=warps)[0]
    assert found == pytest.approx(true, abs=0.15)


def test_what_is_not_there_is_not_found():
    source = Pyramid(texture(0))
    assert np.median(follow(source, GRID, Pyramid(texture(1)), GRID, 1)[1]) < 0.6
    blank = Pyramid(np.full((240, 320), 90, np.uint8))
    assert not follow(source, GRID, blank, GRID, 1)[1].any()
    outside = np.array([[-500, 10], [100, 1e9], [np.nan, 5]])
    assert not follow(source, GRID[:3], source, outside, 2)[1].any()


def test_disparity_on_a_slanted_floor():
    right = warped(texture(0), [[1, -0.15, -2.4], [0, 1, 0]])
    found = disparities(Pyramid(texture(0)), Pyramid(right), GRID)
    assert np.isfinite(found).mean() > 0.9
    assert np.nanmax(np.abs(found - 2.4 - 0.15 * GRID[:, 1])) < 0.25


def test_a_repeating_pattern_has_no_disparity():
    fence = np.tile(texture(0)[:, :16], 20)
    assert np.isnan(disparities(Pyramid(fence), Pyramid(np.roll(fence, -22, 1)), GRID)).all()
