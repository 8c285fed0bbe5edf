import numpy as np
import pytest

from tracking_nodes.benchmarks.sky.hartmann import centroid_errors
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.sky.wavefront import HartmannSensor
from tracking_nodes.core.sky.zernike import zernike
from tracking_nodes.sources.simulator.sky.spot_pattern import PITCH, PUPIL, TERMS, SpotPattern
from tracking_nodes.sources.simulator.sky.star_field import StarField


@pytest.fixture(scope="module")
def sensor():
    return HartmannSensor(SpotPattern().reference())


def test_known_terms_come_back_though_spots_leave_their_lenslets(sensor):
    pattern = SpotPattern(strength=1.5)
    assert np.abs(pattern.places - pattern.lenslets).max() > PITCH / 2
    found = sensor.measure(pattern.image(0))
    assert (len(found.shifts), found.unmatched) == (len(pattern.places), 0)
    assert found.pupil == pytest.approx(PUPIL, abs=2)
    true = {index: 1.5 * TERMS.get(index, 0) for index in range(2, 16)}
    assert found.terms == pytest.approx(true, rel=0.05, abs=0.005)
    # Noll's tilt is 2x: a slope over the whole radius is twice its RMS.
    slope = 2 * found.terms[2] * 5e-6 / 0.01
    assert found.metres(5e-6, 0.01)[2] == pytest.approx(slope * found.pupil.radius * 5e-6 / 2)


def test_centroids_beat_the_best_fixed_threshold():
    pattern = SpotPattern(0.3)
    errors = centroid_errors(pattern, [pattern.image(0)])
    assert errors["wavefront"] < min(0.08, errors["Fixed threshold"] / 2)


def test_the_polynomials_are_orthonormal():
    points = np.mgrid[-1:1:201j, -1:1:201j].reshape(2, -1).T
    values = np.array([zernike(j, points[np.hypot(*points.T) <= 1]) for j in range(1, 38)])
    assert values @ values.T / values.shape[1] == pytest.approx(np.eye(37), abs=0.03)


def test_what_is_no_spot_pattern_is_refused(sensor):
    for pixels, cause in (
        (StarField(size=512, stars=300).image(0), "the frame: its spots form no grid"),
        (SpotPattern(peak=0).image(0), "the frame: it shows 0 spots"),
        (np.ones((100, 200)), "200x100, but the reference 512x512"),
    ):
        with pytest.raises(DataError, match=cause):
            sensor.measure(pixels)
