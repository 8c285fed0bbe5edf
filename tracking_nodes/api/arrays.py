"""Plain arrays as readings. Each is copied, since a capability may keep it."""

import reprlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import ArrayLike

from tracking_nodes.api.sensors import Scanner
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.readings import (
    Boxes,
    Cloud,
    Depth,
    Detection,
    Image,
    Imu,
    Point,
    PoseEstimate,
    Reading,
    Scan,
)

_XYZ = np.dtype([(axis, np.float32) for axis in "xyz"])
_GUESS_SIGMAS = (0.5, 0.5, 0, 0, 0, 0.26)
"""Metres and radians of a pose that comes without a covariance. RViz sends the same."""


def reading_of(
    value: Any, kind: type[Reading], stamp: int, frame: str, scanner: Scanner | None
) -> Reading:
    """Raises DataError for a value that is no such reading."""
    if isinstance(value, kind):
        return value
    if isinstance(value, Reading):
        raise DataError(f"it is a {type(value).__name__}, not a {kind.__name__}")
    if kind is Scan:
        if not scanner:
            raise DataError("plain ranges need their angles; give the constructor a Scanner")
        return scanner.scan(stamp, frame, _numbers(value, (None,), "(rays,)").astype(np.float32))
    if kind not in _READERS:
        raise DataError(f"it must be a {kind.__name__}, not a {type(value).__name__}")
    return _READERS[kind](stamp, frame, value)


def pose_of(matrix: ArrayLike) -> Pose:
    pose = _numbers(matrix, (4, 4), "(4, 4)")
    turn = pose[:3, :3]
    if not (
        np.isfinite(pose).all()
        and np.allclose(turn @ turn.T, np.eye(3), atol=1e-2)
        and np.linalg.det(turn) > 0
    ):
        raise DataError("a pose must be a rotation and a translation, without a scale or a mirror")
    return Pose.from_matrix(pose)


def _image(stamp: int, frame: str, value: Any) -> Image:
    pixels = np.array(value, order="C")
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if (
        pixels.ndim not in (2, 3)
        or channels not in (1, 3, 4)
        or not pixels.size
        or pixels.dtype.kind not in "uif"
    ):
        raise DataError(f"it must be grey (h, w) or BGR (h, w, 3) pixels, not {_described(value)}")
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = pixels.astype(np.float32)
    pixels = (
        pixels.reshape(pixels.shape[:2]) if channels == 1 else np.ascontiguousarray(pixels[..., :3])
    )
    return Image(stamp, frame, pixels)


def _depth(stamp: int, frame: str, value: Any) -> Depth:
    if np.asarray(value).dtype.kind in "ui":
        raise DataError("it must be floats in metres; divide millimetres by 1000")
    metres = _numbers(value, (None, None), "(h, w)").astype(np.float32)
    return Depth(
        stamp, frame, np.where((metres > 0) & np.isfinite(metres), metres, np.float32("nan"))
    )


def _cloud(stamp: int, frame: str, value: Any) -> Cloud:
    if {"x", "y", "z"} <= set(np.asarray(value).dtype.names or ()):
        return Cloud(stamp, frame, np.array(value).ravel())
    points = _numbers(value, (None, 3), "(n, 3), or a structured array with x, y and z")
    return Cloud(stamp, frame, unstructured_to_structured(points.astype(np.float32), _XYZ))


def _boxes(stamp: int, frame: str, value: Any) -> Boxes:
    found = (
        one
        if isinstance(one, Detection)
        else Detection(Box(*_numbers(one, (4,), "x, y, w, h").tolist()))
        for one in value
    )
    return Boxes(stamp, frame, tuple(found))


def imu_samples(value: Any, frame: str) -> list[Imu]:
    """From readings, or from rows of a stamp in seconds, three rates and three accelerations."""
    with suppress(TypeError):
        if all(isinstance(one, Imu) for one in value):
            return list(value)
    try:
        rows = _numbers(value, (None, 7), "rows of seconds, 3 rates and 3 accelerations")
    except DataError as error:
        raise DataError(f"imu: {error}") from None
    if not (np.abs(rows[:, 0]) < 2**32).all():
        raise DataError("imu: the first column must be stamps in seconds")
    return [Imu(nanoseconds(row[0]), frame, row[1:4], row[4:]) for row in rows]


def _imu(stamp: int, frame: str, value: Any) -> Imu:
    return Imu(stamp, frame, *_numbers(value, (2, 3), "(rate, acceleration)"))


def _point(stamp: int, frame: str, value: Any) -> Point:
    return Point(stamp, frame, tuple(_numbers(value, (3,), "x, y, z").tolist()))


def _pose_estimate(stamp: int, frame: str, value: Any) -> PoseEstimate:
    return PoseEstimate(stamp, frame, pose_of(value), np.diag(np.square(_GUESS_SIGMAS)))


_READERS: dict[type[Reading], Callable[[int, str, Any], Reading]] = {
    Image: _image,
    Depth: _depth,
    Cloud: _cloud,
    Boxes: _boxes,
    Imu: _imu,
    Point: _point,
    PoseEstimate: _pose_estimate,
}


def _numbers(value: Any, shape: tuple[int | None, ...], form: str) -> Array:
    with suppress(TypeError, ValueError):
        numbers = np.array(value, float)
        if numbers.ndim == len(shape) and all(
            n in (None, m) for n, m in zip(shape, numbers.shape, strict=True)
        ):
            return numbers
    raise DataError(f"it must be numbers as {form}, not {_described(value)}")


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return reprlib.repr(value)
