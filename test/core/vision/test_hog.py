import numpy as np
import pytest

from tracking_nodes.core.vision.fourier import Fourier
from tracking_nodes.core.vision.hog import hog
from tracking_nodes.core.vision.patch import read_patch


@pytest.mark.parametrize("direction", range(18))
def test_a_ramp_votes_for_its_own_direction(direction):
    y, x = np.mgrid[-8:8, -8:8]
    angle = np.radians(20 * direction)
    ramp = np.rint(128 + 10 * (x * np.cos(angle) + y * np.sin(angle))).astype(np.uint8)
    cell = hog(ramp[None])[:, 0, 1, 1]
    assert cell[:18].argmax() == direction
    assert cell[18:27].argmax() == direction % 9


def test_contrast_hardly_matters_and_grey_equals_colour():
    patch = np.random.default_rng(0).integers(0, 90, (1, 32, 48), np.uint8)
    assert hog(2 * patch)[:31] == pytest.approx(hog(patch)[:31], abs=0.02)
    assert hog(np.stack([patch] * 3, axis=-1)) == pytest.approx(hog(patch), abs=1e-5)


def test_each_patch_of_a_stack_is_described_alone():
    patches = np.random.default_rng(0).integers(0, 256, (3, 12, 20, 3), np.uint8)
    assert hog(patches)[:, 1] == pytest.approx(hog(patches[1:2])[:, 0], abs=1e-6)


def test_the_strongest_gradients_do_not_overflow_into_other_cells():
    y, x = np.mgrid[:24, :24]
    stripes = np.where((x + y) % 4 < 2, 255, 0).astype(np.uint8)
    assert hog(stripes[None])[:31] == pytest.approx(hog(stripes[None] // 2)[:31], abs=0.01)


def test_the_matrix_transform_is_the_fft():
    values = np.random.default_rng(0).normal(size=(2, 8, 12)).astype(np.float32)
    fourier = Fourier.whole((8, 12))
    assert fourier.forward(values) == pytest.approx(np.fft.rfft2(values), abs=1e-4)
    assert fourier.back(fourier.forward(values)) == pytest.approx(values, abs=1e-4)


@pytest.mark.parametrize("extent", [16, 32, 128])
def test_a_patch_is_centred_at_any_zoom(extent):
    y, x = np.mgrid[:200, :200].astype(np.float32) + 0.5
    patch = read_patch(np.dstack([x, y]), (90.25, 110.5), (extent, extent), (32, 32))
    assert patch.mean(axis=(0, 1)) == pytest.approx((90.25, 110.5), abs=0.03)
