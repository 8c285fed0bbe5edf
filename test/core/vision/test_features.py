import zlib

import cv2
import numpy as np
import pytest
from support.pictures import SIZE, clutter, moved, noisy

from tracking_nodes.core.vision.features import LEVELS, SCALE, Extractor
from tracking_nodes.core.vision.matching import match


def test_features_cover_every_level_and_the_faint_half_too():
    picture = clutter(0)
    picture[:, 240:] = picture[:, 240:] // 6 + 100
    found = Extractor(picture).detect(600)
    assert found.descriptors.shape == (600, 32)
    assert [part.dtype for part in found] == [np.float32, np.uint8, np.uint8]
    assert set(found.levels) == set(range(LEVELS))
    assert (found.pixels[:, 0] > 250).mean() > 0.3
    assert (found.pixels[:100, 0] < 250).all()


def test_pixel_centres_are_right_at_every_level():
    picture = np.full(SIZE[::-1], 40, np.uint8)
    dots = np.mgrid[50:440:47, 50:320:43].reshape(2, -1).T
    dots += np.random.RandomState(0).randint(-5, 6, dots.shape)
    for x, y in dots:
        picture[y - 1 : y + 2, x - 1 : x + 2] = 255
    found = Extractor(picture).detect()
    for level in range(LEVELS):
        errors = found.pixels[found.levels == level][: len(dots), None] - dots
        errors = errors[np.linalg.norm(errors, axis=2) < SCALE**level]
        assert len(errors) == len(dots)
        assert np.abs(errors.mean(axis=0)).max() < 0.15


@pytest.mark.parametrize(("degrees", "zoom"), [(0, 1.15), (37, 1), (180, 0.6), (-100, 1.7)])
def test_features_match_across_roll_and_zoom(degrees, zoom):
    view, carry = moved(clutter(1), degrees, zoom)
    a, b = Extractor(clutter(1)).detect(), Extractor(noisy(view, 2)).detect()
    ia, ib = match(a.descriptors, b.descriptors, b.pixels)
    right = np.linalg.norm(carry(a.pixels[ia]) - b.pixels[ib], axis=1) < 4
    assert right.sum() > 100
    assert right.mean() > 0.75


def test_a_dim_blurred_picture_still_has_corners():
    picture = noisy(cv2.GaussianBlur(clutter(2), (0, 0), 2) // 5, 1)
    assert len(Extractor(picture).detect().pixels) > 300


def test_strong_fine_texture_is_not_taken_for_noise():
    gravel = np.random.RandomState(0).randint(0, 256, SIZE).astype(np.uint8)
    assert len(Extractor(gravel).detect().pixels) == 1000


@pytest.mark.parametrize("sigma", [0, 1, 3, 12])
def test_a_covered_lens_has_next_to_none(sigma):
    assert len(Extractor(noisy(np.full(SIZE[::-1], 40), sigma)).detect().pixels) < 10


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (3, 200), (200, 3), (12, 12)])
def test_tiny_pictures_have_no_features_but_can_be_described(shape):
    extractor = Extractor(noisy(np.full(shape, 128), 50))
    assert extractor.detect().descriptors.shape == (0, 32)
    assert extractor.describe(np.zeros((2, 2)), np.array([0, LEVELS - 1])).shape == (2, 32)


def test_describe_agrees_with_detect_and_takes_any_pixel():
    extractor = Extractor(clutter(3))
    found = extractor.detect(200)
    again = extractor.describe(found.pixels[::-1], found.levels[::-1])
    assert np.array_equal(again[::-1], found.descriptors)
    outside = extractor.describe(np.array([[-50, np.nan], [1e9, 1e9]]), np.array([2, 2]))
    corners = extractor.describe(np.array([[0, 0], [479, 359]]), np.array([2, 2]))
    assert np.array_equal(outside, corners)


def test_descriptors_are_those_in_saved_maps():
    random = np.random.RandomState(0)
    picture = random.randint(0, 256, (40, 50)).astype(np.uint8).repeat(5, 0).repeat(5, 1)
    pixels, levels = random.uniform(0, 200, (300, 2)), random.randint(0, LEVELS, 300)
    assert zlib.crc32(Extractor(picture).describe(pixels, levels).tobytes()) == 2447097882
