import cv2
import numpy as np
import pytest
from support.data import real

from tracking_nodes.core.calibration.board import Board, ordered_like
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.stream.readings import CameraInfo

BOARD = Board(9, 6, 0.025)


def test_real_photos_give_the_poses_of_their_own_calibration():
    folder = real("planar/chessboard")
    stored = cv2.FileStorage(str(folder / "left_intrinsics.yml"), cv2.FILE_STORAGE_READ)
    k, d, poses = (
        stored.getNode(name).mat()
        for name in ("camera_matrix", "distortion_coefficients", "extrinsic_parameters")
    )
    info = CameraInfo(0, "", 640, 480, k, "plumb_bob", d, np.eye(3), k @ np.eye(3, 4))
    errors = []
    for photo, pose in zip(sorted(folder.glob("left*.jpg")), poses, strict=True):
        observation = BOARD.locate(BOARD.find(cv2.imread(str(photo))), Lens(info, rectified=False))
        turn, ours = cv2.Rodrigues(pose[:3].copy())[0], observation.camera_from_board
        shift = np.linalg.norm(turn @ (0.1, 0.0625, 0) + pose[3:] - ours[:3, 3])
        errors.append(
            [observation.pixels, 1000 * shift, np.degrees(np.arccos(turn[:, 2] @ ours[:3, 2]))]
        )
    print(
        "px, mm, degrees: median",
        np.median(errors, 0).round(2),
        "worst",
        np.max(errors, 0).round(2),
    )
    assert (np.max(errors, axis=0) < (0.5, 2, 1)).all()


@pytest.mark.parametrize("zoom", [1, 4])
def test_finds_corners_in_deep_and_large_images(zoom):
    squares = np.indices((7, 10)).sum(axis=0) % 2
    picture = np.kron(np.pad(squares, 3, constant_values=1), np.ones((30 * zoom,) * 2))
    corners = BOARD.find(cv2.GaussianBlur(500 + 3000 * picture, (0, 0), zoom).astype(np.uint16))
    expected = (np.dstack(np.meshgrid(range(9), range(6))) + 4) * 30 * zoom - 0.5
    assert ordered_like(corners, expected) == pytest.approx(expected, abs=0.1)


def test_the_order_of_corners_does_not_change_the_plane():
    k = np.array([[500, 0, 320], [0, 500, 240], [0, 0, 1.0]])
    lens = Lens(CameraInfo(0, "", 640, 480, k, "", np.zeros(0), np.eye(3), np.eye(3, 4)), False)
    x, y = np.meshgrid(np.arange(9) * 0.025, np.arange(6) * 0.025)
    corners = lens.project(np.dstack([0.8 * x, y, 0.6 + 0.6 * x]).reshape(-1, 3)).reshape(6, 9, 2)
    for order in (corners, corners[::-1, ::-1], corners[::-1]):
        normal, middle = BOARD.locate(order, lens).camera_from_board[:3, 2:].T
        assert [*normal, *middle] == pytest.approx([-0.6, 0, 0.8, 0.08, 0.0625, 0.66], abs=1e-5)
