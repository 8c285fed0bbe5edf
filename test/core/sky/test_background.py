import numpy as np
import pytest

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.sky.background import remove_background
from tracking_nodes.sources.simulator.sky.exposure import BIAS, READ_NOISE
from tracking_nodes.sources.simulator.sky.star_field import StarField

FIELD = StarField(size=256, stars=150)
PIXELS = FIELD.image(0)[:251, :238]
SKY = FIELD.sky[:251, :238]


def holed(pixels):
    pixels = pixels.astype(np.float32)
    pixels[20:90, :60], pixels[:, 200], pixels[150, 150], pixels[-1] = np.nan, np.inf, -1e4, 0
    pixels[99, 99] = np.finfo(np.float32).min
    return pixels


@pytest.mark.parametrize("pixels", [PIXELS, holed(PIXELS)], ids=["16 bits", "floats with holes"])
def test_stars_leave_no_trace_in_the_background_or_the_noise(pixels):
    signal, noise, _ = remove_background(pixels, 32)
    known = np.abs(pixels) < 1e30
    known[-1] &= pixels[-1].any()
    assert np.isfinite(signal).all()
    assert not signal[~known].any()
    assert np.sqrt(np.mean((pixels - signal - BIAS - SKY)[known] ** 2)) < 0.1 * noise.mean()
    assert np.median(noise / np.sqrt(SKY + READ_NOISE**2)) == pytest.approx(1, abs=0.07)


def test_the_unit_does_not_matter():
    plain, tiny = (remove_background(PIXELS * unit) for unit in (1.0, 1e-24))
    assert np.allclose(tiny.signal / tiny.noise, plain.signal / plain.noise, atol=0.01)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.full((64, 64), 65535, np.uint16), "every pixel is 65535: the image is saturated"),
        (np.full((64, 64), np.nan), "NaN or infinite everywhere"),
        (np.pad(PIXELS[:5, :5], 40, constant_values=65535), "saturated nearly everywhere"),
        (PIXELS[:8], "238x8; it needs 32"),
    ],
)
def test_a_useless_image_is_named(pixels, cause):
    with pytest.raises(DataError, match=cause):
        remove_background(pixels)
