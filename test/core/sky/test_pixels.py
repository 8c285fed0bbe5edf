"""The compiled loops, against what NumPy, SciPy and OpenCV give."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from tracking_nodes.core.sky import pixels
from tracking_nodes.core.sky.blobs import OUTLINE, Excess, find_blobs
from tracking_nodes.core.sky.spikes import despike

IMAGE = np.random.default_rng(0).normal(size=(45, 70)).astype(np.float32)


@pytest.mark.parametrize(("left", "top"), [(-3, -6), (9, -30), (-100, 2)])
def test_a_filter_moves_the_image_and_is_zero_beyond_it(left, top):
    across, down = np.arange(1.0, 8), np.arange(13.0, 0, -1)
    padded = np.pad(IMAGE, 120)
    whole = cv2.sepFilter2D(padded, -1, across, down, anchor=(0, 0))
    found = pixels.filtered(IMAGE, across, down, left, top, np.full_like(IMAGE, np.nan))
    assert found == pytest.approx(whole[120 + top :, 120 + left :][:45, :70], abs=1e-3)


def test_bins_leave_out_the_rest_of_a_side():
    means = IMAGE[:44, :68].clip(-1, 1).reshape(11, 4, 17, 4).mean((1, 3))
    assert pixels.binned(IMAGE, 4, 1.0) == pytest.approx(means, abs=1e-6)


def test_a_coarse_grid_is_enlarged_as_opencv_does():
    image, coarse = IMAGE.copy(), IMAGE[:5, :7] + 10
    pixels.divide_by_coarse(image, coarse)
    assert image == pytest.approx(IMAGE / cv2.resize(coarse, (70, 45)), abs=1e-5)


def test_the_brightest_near_a_pixel_is_the_dilation():
    places = np.flatnonzero(IMAGE < 0)
    dilated = cv2.dilate(IMAGE, np.ones((5, 5), np.uint8))
    assert (pixels.brightest_near(IMAGE, places, 2) == dilated.take(places)).all()


def test_spikes_get_the_median_up_to_the_border():
    image = 4 * IMAGE
    median = cv2.medianBlur(image, 3)
    spikes = np.abs(image) > 5 * np.abs(median) + 5
    assert spikes[:, [0, -1]].any()
    assert (despike(image.copy()) == np.where(spikes, median, image)).all()


def test_blobs_are_the_eight_connected_components():
    threshold = 0.8
    inside = np.pad(IMAGE[1:-1, 1:-1] > OUTLINE * threshold, 1)
    labels, count = ndimage.label(inside, np.ones((3, 3)))
    tops = np.sort(ndimage.maximum(IMAGE, labels, np.arange(count) + 1))[::-1]
    places = np.flatnonzero(OUTLINE * threshold < IMAGE)
    blobs = find_blobs(IMAGE, Excess(places, IMAGE.take(places)), threshold, 1.0, IMAGE.size)
    assert [blob.snr for blob in blobs] == tops[tops > threshold].tolist()
