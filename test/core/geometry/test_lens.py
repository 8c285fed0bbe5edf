from dataclasses import replace

import cv2
import numpy as np
import pytest

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.stream.readings import CameraInfo

K = np.array([[460.0, 0, 322], [0, 455, 236], [0, 0, 1]])
P = np.array([[400.0, 0, 310, -40], [0, 400, 250, 0], [0, 0, 1, 0]])
MODELS = [
    ("plumb_bob", [-0.28, 0.074, 0.002, -0.001]),
    ("plumb_bob", [0.26, -0.95, -0.005, 0.003, 1.16]),
    ("rational_polynomial", [0.52, -2.6, 7e-4, -3e-4, 1.5, 0.4, -2.43, 1.43]),
    ("equidistant", [-0.01, 0.045, -0.04, 0.007, 0]),
    ("equidistant", [0, 0, 0, 0]),
]


def info(model, d):
    return CameraInfo(0, "camera", 640, 480, K, model, np.array(d, float), np.eye(3), P)


@pytest.mark.parametrize(("model", "d"), MODELS)
def test_every_pixel_round_trips_and_agrees_with_opencv(model, d):
    pixels = np.vstack([np.mgrid[0:641:16, 0:481:16].reshape(2, -1).T, K[:2, 2]])
    lens = Lens(info(model, d), rectified=False)
    rays = lens.rays(pixels)
    assert np.abs(lens.project(3 * rays) - pixels).max() < 0.01
    project, d = (cv2.fisheye, d[:4]) if model == "equidistant" else (cv2, d)
    theirs = project.projectPoints(rays[None], np.zeros(3), np.zeros(3), K, np.array(d, float))[0]
    assert np.abs(theirs.reshape(-1, 2) - pixels).max() < 0.01


@pytest.mark.parametrize(
    ("model", "d"),
    [
        *MODELS,
        ("plumb_bob", [-0.3]),
        ("plumb_bob", [0, 0, 0.01, 0.005]),
        ("rational_polynomial", [0, 0, 0, 0, 0, 0.3]),
        ("equidistant", [-0.3]),
        ("", []),
    ],
)
def test_a_full_sphere_leaves_no_ghost_in_the_image(model, d):
    points = np.random.default_rng(0).normal(size=(50_000, 3))
    lens = Lens(info(model, d), rectified=False)
    pixels = lens.project(points)
    seen = lens.pinhole.contains(pixels)
    assert seen.sum() > 3000
    assert np.isnan(pixels[points[:, 2] <= 0]).all()
    assert np.abs(lens.rays(pixels[seen]) - points[seen] / points[seen, 2:]).max() < 1e-3


def test_a_pixel_that_no_ray_reaches_has_none():
    assert np.isnan(Lens(info("plumb_bob", [-0.3]), False).rays(np.zeros((1, 2)))).all()


def test_rectified_images_use_p_whatever_the_model():
    lens = Lens(info("double_sphere", [0.5, 0.1]), rectified=True)
    assert lens.project(np.array([[1.0, -1, 2]])).tolist() == [[510, 50]]


@pytest.mark.parametrize("model", ["", "pinhole", "plumb_bob"])
@pytest.mark.parametrize("rectified", [False, True])
def test_no_distortion_is_a_pinhole_even_without_p(model, rectified):
    lens = Lens(replace(info(model, [0] * 5), p=np.zeros((3, 4))), rectified)
    assert not lens.distorted
    assert (lens.pinhole.k == K).all()


@pytest.mark.parametrize(
    ("change", "rectified", "words"),
    [
        ({"model": "double_sphere"}, False, "'double_sphere'"),
        ({"k": np.zeros((3, 3))}, False, "uncalibrated"),
        ({"k": K * np.nan}, True, "uncalibrated"),
        ({"width": 0}, False, "0x480"),
        ({"d": np.array([np.nan])}, False, "finite"),
        ({"d": np.ones(12)}, False, "up to 8"),
        ({"p": np.zeros((3, 4))}, True, "no P"),
    ],
)
def test_an_unusable_calibration_is_named(change, rectified, words):
    with pytest.raises(DataError, match=words):
        Lens(replace(info("plumb_bob", [0.1]), **change), rectified)
