"""What the layouts share: cameras that are lists of picture files, on a rigid body."""

import dataclasses
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, Imu, Reading, Transforms
from tracking_nodes.messages.convert import message_type
from tracking_nodes.sources.source import Entry, Kind, Source, Topic, ready
from tracking_nodes.sources.truth import carried
from tracking_nodes.storage.pictures import read_pixels

LINK = "camera_link"
LINK_FROM_OPTICAL = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))

Pictures = list[tuple[int, Path]]
_Messages = list[tuple[int, Callable[[Kind], Reading]]]


class CameraRole(NamedTuple):
    prefix: str
    frame: str


LEFT = CameraRole("", "camera_optical_frame")
RIGHT = CameraRole("/right", "right_camera_optical_frame")
COLOUR = CameraRole("/colour", "colour_camera_optical_frame")

DETECTIONS = "/detections"

_IMU = "/imu/data_raw"
_ORDER = (
    *("/tf_static", "/tf", _IMU, "/camera_info", "/right/camera_info", "/colour/camera_info"),
    *(DETECTIONS, "/depth", "/colour/image", "/right/image", "/image", "/labels/boxes", "/points"),
)


class DataSetLens(NamedTuple):
    k: Array
    baseline: float = 0.0
    """Of the right camera of a rectified pair."""
    model: str = "plumb_bob"
    d: Sequence[float] = (0.0,) * 5
    size: tuple[int, int] | None = None
    """By default that of the pictures."""


class DataSet(Source):
    """A subclass adds its cameras, and then their mounts."""

    def __init__(self, folder: Path, format: str) -> None:
        super().__init__(str(folder), format)
        self._messages: dict[str, _Messages] = {}
        self._mounts: tuple[Edge, ...] = ()
        self._truth: tuple[Trajectory, str] | None = None

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        entries = (
            Entry(self.topics[name], stamp, decode)
            for name in _ORDER
            if name in topics
            for stamp, decode in self._messages.get(name, ())
            if stamp >= start
        )
        return iter(sorted(entries, key=lambda entry: entry.time))

    def truth(self, frame: str) -> Trajectory | None:
        return carried(*self._truth, self._mounts, frame) if self._truth else None

    def _add_camera(self, role: CameraRole, pictures: Pictures, lens: DataSetLens | None) -> None:
        if not pictures:
            raise FileError(f"{self.name} lists no picture for {role.prefix}/image; is it whole?")
        images = [(stamp, partial(_image, path, stamp, role.frame)) for stamp, path in pictures]
        self._add(f"{role.prefix}/image", Image, [*images])
        if lens:
            p = lens.k @ np.column_stack([np.eye(3), (-lens.baseline, 0, 0)])
            size, d = lens.size or _size(pictures), np.array(lens.d)
            info = CameraInfo(0, role.frame, *size, lens.k, lens.model, d, np.eye(3), p)
            infos = [(at, ready(dataclasses.replace(info, stamp=at))) for at, _ in pictures]
            self._add(f"{role.prefix}/camera_info", CameraInfo, infos)

    def _add_depth(self, pictures: Pictures, units: float) -> None:
        """Registered to the left camera, in so many units to the metre."""
        self._add(
            "/depth", Depth, [(at, partial(_depth, path, at, units)) for at, path in pictures]
        )

    def _add_imu(self, samples: Sequence[Imu]) -> None:
        if samples:
            self._add(_IMU, Imu, [(one.stamp, ready(one)) for one in samples])

    def _add_mounts(self, mounts: Sequence[Edge]) -> None:
        stamps = [stamp for messages in self._messages.values() for stamp, _ in messages]
        self.start, self.end, self._mounts = min(stamps), max(stamps), tuple(mounts)
        transforms = Transforms(self.start, "", self._mounts)
        self._add("/tf_static", Transforms, [(self.start, ready(transforms))])

    def _add_truth(self, poses: Trajectory, frame: str) -> None:
        self._truth = (poses, frame) if len(poses.stamps) else None

    def _add(self, name: str, kind: Kind, messages: _Messages) -> None:
        self._messages[name] = messages
        self.topics[name] = Topic(name, message_type(kind), len(messages), kind)


def camera_matrix(fx: float, fy: float, cx: float, cy: float) -> Array:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])


def is_rotation(matrix: Array) -> bool:
    """To within the digits of a text file."""
    return bool(np.allclose(matrix @ matrix.T, np.eye(3), atol=0.01) and np.linalg.det(matrix) > 0)


def _size(pictures: Pictures) -> tuple[int, int]:
    for _, path in pictures:
        try:
            height, width = read_pixels(path).shape[:2]
        except DataError:
            continue
        return width, height
    raise FileError(f"neither {pictures[0][1]} nor any later picture is readable; unpack them too")


def _image(path: Path, stamp: int, frame: str, kind: Kind) -> Reading:
    return Image(stamp, frame, read_pixels(path))


def _depth(path: Path, stamp: int, units: float, kind: Kind) -> Reading:
    samples = read_pixels(path)
    if samples.dtype != np.uint16 or samples.ndim != 2:
        raise DataError(f"{path} is not depth; expected one channel of 16 bits")
    metres = samples / np.float32(units)
    metres[samples == 0] = np.nan
    return (Image if kind is Image else Depth)(stamp, LEFT.frame, metres)
