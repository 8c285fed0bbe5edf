import cv2
import numpy as np
import pytest
from support.motion import HEIGHT, RATE, SIDE, WIDTH, film, quiet, view, walker

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.motion.parameters import METHODS
from tracking_nodes.core.motion.result import CameraState

CAMERAS = {
    "still": lambda index: (40, 60),
    "shaking": lambda index: np.random.default_rng(index).uniform(-5, 5, 2) + 60,
    "panning": lambda index: (400 - 6.3 * index, 60 + 0.4 * index),
}


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("method", METHODS)
def test_finds_the_mover_and_nothing_else(method, camera):
    def scene(index):
        return view(walker(index - 12) if index >= 12 else None, CAMERAS[camera](index))

    results = film(32, scene, method=method)
    assert quiet(results[:12])
    (found,) = results[-1].detections
    # All but the background model also see where the mover has just been.
    assert found.box == pytest.approx(walker(19), abs=3 if method == "background" else 13)
    assert found.score > 0.5
    assert found.id == results[-5].detections[0].id
    assert results[-1].view is (CameraState.STILL if camera == "still" else CameraState.MOVING)


def test_without_compensation_shake_is_motion():
    def scene(index):
        x, y = np.rint(CAMERAS["shaking"](index)).astype(int).tolist()
        return view(Box(140 - x, 110 - y, SIDE, SIDE), (x, y))

    assert quiet(film(8, scene))
    assert not quiet(film(8, scene, compensate=False))


@pytest.mark.parametrize("speed", [0.1, 11])
def test_neither_a_creeping_pan_nor_newly_seen_wall_is_motion(speed):
    assert quiet(film(50, lambda index: view(at=(20 + speed * index, 60))))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("plain", [False, True])
def test_heavy_noise_is_no_motion(method, plain):
    pixels = np.full((HEIGHT, WIDTH, 3), 100.0) if plain else view()
    assert quiet(film(12, lambda _: pixels, noise=20, method=method))


def test_a_mover_on_a_plain_wall_is_not_taken_for_the_camera():
    def scene(index):
        pixels, (x, y, w, h) = np.full((HEIGHT, WIDTH, 3), 100.0), walker(index)
        if index:
            pixels[y : y + h, x : x + w] = view(walker(index))[y : y + h, x : x + w]
        return pixels

    last = film(15, scene)[-1]
    assert last.view is CameraState.STILL
    assert last.detections[0].box == pytest.approx(walker(14), abs=3)


@pytest.mark.parametrize("method", METHODS)
def test_exposure_and_white_balance_are_no_motion(method):
    gains = [1, 1, 1.1, 1.3, 1.9, 1.9, 0.6, 0.6, (0.6, 0.8, 1.0), 1, 1]
    results = film(len(gains), lambda index: view() * gains[index], method=method)
    assert quiet(results)


def test_a_mover_is_kept_through_a_change_of_exposure():
    results = film(16, lambda i: view(walker(i) if i > 3 else None) * (0.6 if i > 13 else 1))
    assert results[-1].detections[0].id == results[-4].detections[0].id
    assert results[-1].detections[0].box == pytest.approx(walker(15), abs=3)


@pytest.mark.parametrize("gain", [0.55, 1.4])
def test_a_shadow_or_a_patch_of_light_is_not_part_of_the_mover(gain):
    def scene(index):
        if index < 5:
            return view()
        box, light = walker(index), np.ones((HEIGHT, WIDTH), np.float32)
        light[box.y + SIDE + 2 : box.y + SIDE + 42, box.x : box.x + 50] = gain
        return view(box) * cv2.GaussianBlur(light, (0, 0), 1)[..., None]

    (found,) = film(20, scene)[-1].detections
    assert found.box == pytest.approx(walker(19), abs=4)


def test_a_thing_that_was_there_at_the_start_leaves_no_ghost():
    results = film(60, lambda index: view(walker(max(index - 40, 0))))
    assert quiet(results[:41])
    (found,) = results[-1].detections
    assert found.box == pytest.approx(walker(19), abs=3)


def test_a_thing_that_stops_is_reported_until_it_is_absorbed():
    box = Box(80, 50, SIDE, SIDE)
    results = film(3 * RATE, lambda index: view(box if index > RATE else None), absorb_after=1)
    assert results[2 * RATE - 2].detections[0].box == pytest.approx(box, abs=3)
    assert quiet(results[2 * RATE + 4 :])


def test_rippling_water_is_learned_and_a_boat_on_it_is_found():
    def scene(index):
        pixels = view(walker(index - 90) if index >= 90 else None)
        ripples = np.random.default_rng(index).normal(0, 22, (15, 48)).astype(np.float32)
        pixels[40:100] += cv2.resize(ripples, (WIDTH, 60))[..., None]
        return pixels

    results = film(105, scene)
    assert not any(one.score > 0.5 for result in results[60:90] for one in result.detections)
    assert results[-1].detections[0].box == pytest.approx(walker(14), abs=6)


def test_near_scenery_is_no_mover_to_a_travelling_camera():
    def scene(index):
        # The floor's rows slide faster the nearer they are, and a post faster than the wall.
        pixels = view(at=(40 + 2 * index, 60))
        for row in range(88, HEIGHT, 8):
            speed = 2 + (row - 80) / 24
            pixels[row : row + 8] = view(at=(40 + speed * index, 60))[row : row + 8]
        left = 170 - 4 * index
        pixels[:110, left : left + 16] = view(seed=2)[:110, :16] * 0.4
        if index >= 14:
            rising = Box(140, 100 - 4 * (index - 14), SIDE, SIDE)
            part = np.s_[rising.y : rising.y + SIDE, rising.x : rising.x + SIDE]
            pixels[part] = view(rising)[part]
        return pixels

    results = film(30, scene)
    assert quiet(results[6:14])
    last = results[-1]
    assert last.view is CameraState.TRAVELLING
    (found,) = last.detections
    assert found.box.centre == pytest.approx((156, 56), abs=12)
