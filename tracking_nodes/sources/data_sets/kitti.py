"""What KITTI's two layouts share: four rectified cameras, and files of named matrices."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Cloud, Reading
from tracking_nodes.sources.data_sets.data_set import (
    COLOUR,
    LEFT,
    RIGHT,
    CameraRole,
    DataSet,
    DataSetLens,
    Pictures,
    is_rotation,
)
from tracking_nodes.sources.image_folder import IMAGE_SUFFIXES
from tracking_nodes.sources.source import Kind, visible_files
from tracking_nodes.storage.tum_file import TextRow, read_rows

VELODYNE = "velodyne"

_POINT = np.dtype([(name, "<f4") for name in ("x", "y", "z", "intensity")])


class KittiCalibration:
    """Lines such as `P0: 707.1 0 601.9 ...`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows = {row.fields[0].rstrip(":"): row for row in read_rows(path)}

    def projection(self, name: str) -> Array:
        p = self._numbers(name, 12).reshape(3, 4)
        if min(np.diag(p)) <= 0 or np.tril(p, -1).any():
            raise self._row(name).error(f"{name} is no camera matrix; restore the original file")
        return p

    def transform(self, rotation: str, translation: str = "") -> Pose:
        matrix = self._numbers(rotation, 9).reshape(3, 3)
        if not is_rotation(matrix):
            raise self._row(rotation).error(f"{rotation} is no rotation; restore the original file")
        shift = self._numbers(translation, 3) if translation else np.zeros(3)
        return Pose.from_matrix(np.column_stack([matrix, shift]))

    def pose(self, name: str) -> Pose | None:
        """Of a line with a 3x4 matrix. None if there is no such line."""
        if name not in self._rows:
            return None
        matrix = self._numbers(name, 12).reshape(3, 4)
        if not is_rotation(matrix[:, :3]):
            raise self._row(name).error(f"{name} is no pose; restore the original file")
        return Pose.from_matrix(matrix)

    def _numbers(self, name: str, count: int) -> Array:
        return self._row(name).expect(count + 1, f"{name}: and {count} numbers").numbers(1)

    def _row(self, name: str) -> TextRow:
        if name not in self._rows:
            raise FileError(f"{self._path} has no line for {name}; restore the original file")
        return self._rows[name]


class Kitti(DataSet):
    def _add_rectified(self, role: CameraRole, pictures: Pictures, p: Array, left_p: Array) -> Pose:
        """Returns the camera's pose in camera 0.

        KITTI's P takes points in camera 0's frame. ROS's takes them in the camera's own, or, for
        the right one of a pair, in the left's.
        """
        position = _position(p)
        baseline = position[0] - _position(left_p)[0] if role is RIGHT else 0.0
        self._add_camera(role, pictures, DataSetLens(p[:, :3], baseline))
        return Pose.from_rpy(position.tolist(), (0, 0, 0))

    def _add_sweeps(self, folder: Path, stamps: list[int], digits: int) -> None:
        paths = (folder / f"{index:0{digits}}.bin" for index in range(len(stamps)))
        sweeps = zip(stamps, paths, strict=True)
        self._add("/points", Cloud, [(at, partial(_cloud, path, at)) for at, path in sweeps])

    def _numbered(self, folder: Path, stamps: list[int], digits: int) -> Pictures:
        """Picture i has stamp i, whichever others are missing."""
        files = (path for path in visible_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES)
        found = {int(path.stem): path for path in files if path.stem.isdecimal()}
        if max(found, default=0) >= len(stamps):
            self.note(f"{folder} has pictures beyond its {len(stamps)} stamps; they are left out")
        return [
            (stamp, found.get(index) or folder / f"{index:0{digits}}.png")
            for index, stamp in enumerate(stamps)
        ]


def camera_folders(folder: Path, pattern: str) -> dict[int, Path]:
    """By KITTI's numbers: 0 and 1 are the grey pair, 2 and 3 the colour pair."""
    folders = {number: folder / pattern.format(number) for number in range(4)}
    return {number: path for number, path in folders.items() if path.is_dir()}


def roles(cameras: Mapping[int, Path]) -> dict[CameraRole, int]:
    """The grey pair, else the colour pair, else one camera; then colour, if not yet among them."""
    choices = ((0, 1), (2, 3), (2,), (0,), (3,), (1,))
    chosen = next(choice for choice in choices if set(choice) <= set(cameras))
    numbers = dict(zip((LEFT, RIGHT), chosen, strict=False))
    if colour := [number for number in (2, 3) if number in cameras and chosen[0] < 2]:
        numbers[COLOUR] = colour[0]
    return numbers


def _cloud(path: Path, stamp: int, kind: Kind) -> Reading:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    if len(data) % _POINT.itemsize:
        raise DataError(f"{path} is cut short: {len(data)} bytes are no whole number of points")
    return Cloud(stamp, VELODYNE, np.frombuffer(data, _POINT))


def _position(p: Array) -> Array:
    return -np.linalg.solve(p[:, :3], p[:, 3])
