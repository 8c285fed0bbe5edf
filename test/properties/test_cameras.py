from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.messages import build

from tracking_nodes.core.geometry.lens import Lens, same_calibration
from tracking_nodes.core.stream.readings import CameraInfo
from tracking_nodes.messages.camera_info import camera_info_message, read_camera_info
from tracking_nodes.storage.calibration_file import read_calibration, write_calibration

SPREADS = {
    "plumb_bob": (0.25, 0.1, 0.002, 0.002, 0.03),
    "rational_polynomial": (0.25, 0.1, 0.002, 0.002, 0.03, 0.25, 0.1, 0.03),
    "equidistant": (0.08, 0.03, 0.01, 0.003),
}


@pytest.fixture(params=SPREADS)
def cameras(request, random):
    """Many of these fold back inside the image."""

    def draw():
        width, height = random.integers(100, 2000, 2).tolist()
        fx, fy = max(width, height) * random.uniform(0.4, 1.5) * random.normal(1, 0.02, 2)
        cx, cy = random.normal(0.5, 0.03, 2) * (width, height)
        k, d = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), random.normal(0, spread)
        return CameraInfo(0, "", width, height, k, request.param, d, np.eye(3), k @ np.eye(3, 4))

    spread = SPREADS[request.param]
    return [draw() for _ in range(4)]


def test_a_pixel_has_no_ray_or_one_that_opencv_projects_onto_it(cameras, random):
    for info in cameras:
        pixels = random.random((300, 2)) * (info.width, info.height)
        rays = Lens(info, rectified=False).rays(pixels)
        known = np.isfinite(rays).all(axis=1)
        assert known[np.linalg.norm(pixels - info.k[:2, 2], axis=1) < 0.3 * info.k[0, 0]].all()
        model = cv2.fisheye if info.model == "equidistant" else cv2
        theirs = model.projectPoints(rays[known][None], np.zeros(3), np.zeros(3), info.k, info.d)[0]
        assert np.abs(theirs.reshape(-1, 2) - pixels[known]).max() < 0.01


def test_a_point_in_the_image_lies_on_its_pixels_ray(cameras, random):
    for info in cameras:
        lens, points = Lens(info, rectified=False), random.normal(size=(3000, 3))
        pixels = lens.project(points)
        seen = lens.pinhole.contains(pixels)
        assert seen.any() and (points[seen, 2] > 0).all()
        assert np.allclose(lens.project(7 * points[seen]), pixels[seen])
        assert np.allclose(lens.rays(pixels[seen]), points[seen] / points[seen, 2:], atol=1e-3)


def test_cropping_and_binning_move_pixels_as_they_move_the_image(cameras, random):
    for info in cameras:
        message = build(camera_info_message(info))
        offset, binning = random.integers(0, 40, 2), random.integers(1, 5, 2)
        message.roi.x_offset, message.roi.y_offset = offset.tolist()
        message.binning_x, message.binning_y = binning.tolist()
        points = random.normal((0, 0, 1), 0.05, (20, 3))
        for rectified in (False, True):
            full = Lens(info, rectified).project(points)
            sent = Lens(read_camera_info(message), rectified).project(points)
            assert np.allclose(sent, (full - offset) / binning)


def test_a_calibration_comes_back_from_its_file_to_the_last_bit(cameras, tmp_path):
    info = replace(cameras[0], d=cameras[0].d * 1e-6)
    write_calibration(tmp_path / "camera.yaml", info)
    assert same_calibration(read_calibration(tmp_path / "camera.yaml"), info)
