from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tracking_nodes.core.sky.parameters import SkyParameters
from tracking_nodes.core.sky.sky import Sky
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.simulator.sky.exposure import add_spots
from tracking_nodes.sources.simulator.sky.star_field import StarField

FIELDS = {mode: StarField(mode, 2, 256, 125, 4, frames=12) for mode in ("sidereal", "gaze")}
image = cache(StarField.image)


def watch(field, change=lambda pixels, index: pixels, frames=range(12), **values):
    sky = Sky(SkyParameters(**values))
    seen = {i: sky.detect(Image(i * SECOND, "", change(image(field, i), i))) for i in frames}
    return sky, seen


def misses(field, seen):
    """By id, how far each sighting is from the nearest target."""
    found = {}
    for index, one in seen.items():
        for detection in one.detections:
            miss = cdist([detection.blob.place], field.target_places(index)).min(initial=np.inf)
            found.setdefault(detection.id, []).append(miss)
    return found


@pytest.mark.parametrize("mode", FIELDS)
def test_faint_targets_are_confirmed_within_ten_frames_and_nothing_else(mode):
    field = FIELDS[mode]
    sky, seen = watch(field, frames=range(10))
    found = misses(field, seen)
    assert sorted(found) == ["1", "2", "3", "4"]
    assert np.median(np.concatenate(list(found.values()))) < 0.5
    assert seen[9].shift == pytest.approx(field.offset(9) - field.offset(8), abs=0.1)
    assert sky.figures()["mode"] == mode
    assert sky.figures()["star_fwhm"] == pytest.approx(2.355 * field.width, rel=0.15)


def blemished(pixels, index):
    """Warm blocks of two by two, a bad column, NaN, and a long cosmic ray."""
    pixels, random = pixels.astype(np.float32), np.random.default_rng(0)
    for x, y in random.integers(5, 250, (20, 2)):
        pixels[y : y + 2, x : x + 2] += 10 ** random.uniform(1.7, 3.5)
    pixels[:, 77] += 100
    pixels[100:140, 150:200] = np.nan
    return cv2.line(pixels, (10, 20 * index), (120, 200), 5000)


@pytest.mark.parametrize("mode", FIELDS)
def test_a_bad_sensor_makes_no_target(mode):
    _, seen = watch(replace(FIELDS[mode], targets=0), blemished)
    assert not any(one.detections for one in seen.values())


def test_dropped_frames_and_haze_lose_no_target():
    def hazy(pixels, index):
        return pixels * (1 + 0.3 * np.sin(index + np.arange(256) / 150))

    _, seen = watch(FIELDS["gaze"], hazy, [0, 1, 2, 4, 5, 8, 9, 10, 11])
    found = misses(FIELDS["gaze"], seen)
    assert [np.median(one) < 1 for one in found.values()] == [True] * 4


def test_gaze_mode_leaves_out_what_crosses_the_image():
    def crossed(pixels, index):
        add_spots(light := pixels.astype(float), np.array([[20 + 18 * index, 99]]), np.r_[400], 1.3)
        return light

    counts = [
        watch(FIELDS["gaze"], crossed, mode=m)[0].figures()["targets"] for m in ("auto", "gaze")
    ]
    assert counts == [5, 4]


def test_a_slew_starts_a_new_field():
    sky, seen = watch(FIELDS["sidereal"], lambda pixels, i: np.rot90(pixels, max(i - 8, 0)))
    assert [one.shift is None for one in seen.values()] == [True] + [False] * 8 + [True] * 3
    assert not seen[11].detections
    assert "the stars differ" in sky.diagnostics()[0].text


def test_one_frame_shows_a_streak():
    def streaked(pixels, index):
        places = np.linspace((40, 200), (200, 80), 400)
        add_spots(light := pixels.astype(float), places, np.full(400, 20.0), 1.3)
        return light

    (streak,) = watch(FIELDS["sidereal"], streaked, [0])[1][0].detections
    assert streak.label == "streak"
    assert (*streak.blob.place, streak.blob.length) == pytest.approx((120, 140, 200), abs=4)
    assert np.degrees(streak.blob.angle) == pytest.approx(-36.87, abs=0.3)


@pytest.mark.parametrize("margin", [np.s_[:, :8], np.s_[:, -24:], np.s_[:3], np.s_[-12:]])
def test_unexposed_lines_at_an_edge_make_no_targets(margin):
    def masked(pixels, index):
        pixels = pixels + 2000
        pixels[margin] = np.random.default_rng(index).poisson(20, pixels[margin].shape)
        return pixels

    field = FIELDS["gaze"]
    clean, found = (misses(field, watch(field, *change)[1]) for change in ((), (masked,)))
    assert len(found) >= len(clean) - 1 > 0
    assert max(np.median(distances) for distances in found.values()) < 3
