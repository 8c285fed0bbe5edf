import numpy as np
import pytest

from tracking_nodes.core.vision.hog import hog
from tracking_nodes.core.vision.patch import read_patch


@pytest.mark.parametrize("direction", range(18))
def test_a_ramp_votes_for_its_own_direction(direction):
    y, x = np.mgrid[-8:8, -8:8]
    angle = np.radians(20 * direction)
    ramp = np.rint(128 + 10 * (x * np.cos(angle) + y * np.sin(angle))).astype(np.uint8)
    cell = hog(ramp[None])[0, :, 1, 1]
    assert cell[:18].argmax() == direction
    assert cell[18:27].argmax() == direction % 9


def test_contrast_hardly_matters_and_grey_equals_colour():
    patch = np.random.default_rng(0).integers(0, 128, (1, 32, 48), np.uint8)
    assert hog(2 * patch)[0, :31] == pytest.approx(hog(patch)[0, :31], abs=0.01)
    assert hog(np.stack([patch] * 3, axis=-1)) == pytest.approx(hog(patch), abs=1e-5)


@pytest.mark.parametrize("extent", [16, 32, 128])
def test_a_patch_is_centred_at_any_zoom(extent):
    y, x = np.mgrid[:200, :200].astype(np.float32) + 0.5
    patch = read_patch(np.dstack([x, y]), (90.25, 110.5), (extent, extent), (32, 32))
    assert patch.mean(axis=(0, 1)) == pytest.approx((90.25, 110.5), abs=0.03)
