"""OpenCV's sample photos of a chessboard, with the calibration and poses that come with them."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.benchmarks.detection.frames import camera_of, images_of
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.matrices import from_vector, rigid
from tracking_nodes.core.stream.readings import CameraInfo, Image
from tracking_nodes.core.target.shape import FlatShape
from tracking_nodes.sources.open_source import open_source

REFERENCE = "left_intrinsics.yml"


class BoardPhotos:
    def __init__(self, folder: Path) -> None:
        node = (file := cv2.FileStorage(str(folder / REFERENCE), cv2.FILE_STORAGE_READ)).getNode
        columns, rows, width, height = (
            int(node(f"{what}_{way}").real())
            for what in ("board", "image")
            for way in ("width", "height")
        )
        k, d = node("camera_matrix").mat(), node("distortion_coefficients").mat().ravel()
        square, poses = node("square_size").real(), node("extrinsic_parameters").mat()
        file.release()
        self.squares = columns + 1, rows + 1
        """One more each way than the corners that the file counts."""
        self.shape = FlatShape(square * (columns + 1), square * (rows + 1))
        self.info = CameraInfo(0, "", width, height, k, "plumb_bob", d, np.eye(3), k @ np.eye(3, 4))
        middle = rigid(np.diag([1, -1, -1]), square * np.array([columns - 1, rows - 1, 0]) / 2)
        self._poses = [from_vector(np.roll(pose, 3)) @ middle for pose in poses]
        self._photos = open_source(folder)
        if len(poses) != camera_of(self._photos).count:
            raise FileError(f"{folder / REFERENCE} does not have one pose for each photo")

    def __iter__(self) -> Iterator[tuple[Image, Array]]:
        """Each photo with `camera_from_board`."""
        return ((image, self._poses[number]) for number, image in images_of(self._photos))
