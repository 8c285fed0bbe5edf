"""A real camera: a pinhole behind one of the three standard distortion models."""

import re
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.parameters import parameter
from tracking_nodes.core.stream.readings import CameraInfo

# Drivers send eight terms under either of the first two names.
_TERMS = {"plumb_bob": 8, "rational_polynomial": 8, "equidistant": 4}


class Lens:
    """Raw images use K and D, rectified ones P and no D. Neither R nor P's offset is applied."""

    def __init__(self, info: CameraInfo, rectified: bool) -> None:
        self.pinhole = _pinhole(info, rectified)
        self._fisheye = not rectified and info.model == "equidistant"
        self._terms = np.zeros(8) if rectified else _terms(info)
        self.distorted = self._fisheye or bool(self._terms.any())
        self._radii, self._bent_radii = self._profile()

    def project(self, points: Array) -> Array:
        """For points (n, 3): their pixels, NaN behind the camera and past the fold-back."""
        if not self.distorted:
            return self.pinhole.project(points)
        x, y = points[:, :2].T / np.where(points[:, 2] > 1e-9, points[:, 2], np.nan)
        x, y = self._bend(np.where(x * x + y * y <= self._radii[-1] ** 2, x, np.nan), y)
        fx, fy, cx, cy, _, _ = self.pinhole
        return np.column_stack([x * fx + cx, y * fy + cy])

    def rays(self, pixels: Array) -> Array:
        """For pixels (n, 2): the points at a depth of 1, NaN where `project` reaches none."""
        rays = self.pinhole.rays(pixels)
        if self.distorted:
            with np.errstate(all="ignore"):
                rays[:, 0], rays[:, 1] = self._straighten(rays[:, 0], rays[:, 1])
                rays[~(np.abs(self.project(rays) - pixels).max(axis=1) < 1e-3)] = np.nan
        return rays

    def _bend(self, x: Array, y: Array) -> tuple[Array, Array]:
        squared = x * x + y * y
        gain = self._gain(squared)
        if self._fisheye:
            return x * gain, y * gain
        p1, p2 = self._terms[2:4]
        gain = gain + 2 * (p1 * y + p2 * x)
        return x * gain + p2 * squared, y * gain + p1 * squared

    def _gain(self, squared: Array) -> Array:
        """The radial part of the distortion, by the squared radius."""
        if self._fisheye:
            radius = np.maximum(np.sqrt(squared), 1e-12)
            angle = np.arctan(radius)
            return angle / radius * np.polyval([*self._terms[3::-1], 1], angle * angle)
        k1, k2, _, _, k3, k4, k5, k6 = self._terms
        gain = 1 + squared * (k1 + squared * (k2 + squared * k3))
        if k4 or k5 or k6:
            gain /= 1 + squared * (k4 + squared * (k5 + squared * k6))
        return gain

    def _profile(self) -> tuple[Array, Array]:
        """Radii before and after distortion, for as far as the second grows in every direction."""
        radii = np.tan(np.linspace(0, np.pi / 2, 4096, endpoint=False))
        bent = radii * self._gain(radii**2)
        tangential = 0.0 if self._fisheye else np.hypot(*self._terms[2:4])
        growing = np.diff(bent - 3 * tangential * radii**2) > 0
        end = len(radii) if growing.all() else max(int(growing.argmin()), 1)
        return radii[:end], bent[:end]

    def _straighten(self, u: Array, v: Array) -> tuple[Array, Array]:
        """Newton's method, from the radial profile's answer."""
        bent = np.maximum(np.hypot(u, v), 1e-12)
        gain = np.interp(bent, self._bent_radii, self._radii) / bent
        x, y, step = u * gain, v * gain, 1e-6
        for _ in range(12):
            here = np.array(self._bend(x, y))
            du, dv = u - here[0], v - here[1]
            if not (np.hypot(du, dv) > 1e-10).any():
                break
            ux, vx = (np.array(self._bend(x + step, y)) - here) / step
            uy, vy = (np.array(self._bend(x, y + step)) - here) / step
            determinant = ux * vy - uy * vx
            x, y = x + (vy * du - uy * dv) / determinant, y + (ux * dv - vx * du) / determinant
        return x, y


_KNOWN: dict[tuple[object, ...], Lens] = {}


def lens_of(info: CameraInfo, rectified: bool, pixels: Array | None = None) -> Lens:
    """Made once while the calibration stays the same. Refuses an image of another size."""
    if (key := (rectified, *_calibration(info))) not in _KNOWN:
        _KNOWN.clear()
        _KNOWN[key] = Lens(info, rectified)
    if pixels is not None and pixels.shape[:2] != (info.height, info.width):
        raise DataError(
            f"the image is {pixels.shape[1]}x{pixels.shape[0]}, but its calibration is for "
            f"{info.width}x{info.height}; calibrate at the image's size"
        )
    return _KNOWN[key]


def images_parameter() -> Any:
    """The field of a node's parameters that `is_rectified` reads."""
    return parameter(
        "auto",
        "Whether images are raw or rectified. `auto` is `rectified` if the image's topic "
        "has `rect` in its name.",
        choices=("auto", "raw", "rectified"),
    )


def is_rectified(images: str, topic: str) -> bool:
    """For a parameter that is `raw`, `rectified`, or `auto`, which goes by the topic's name."""
    return "rect" in re.split("[/_]|ified", topic) if images == "auto" else images == "rectified"


def rectified_from_camera(info: CameraInfo) -> Array:
    """R, or no rotation where a driver has left it unset."""
    if not np.allclose(info.r @ info.r.T, np.eye(3), atol=1e-2):
        return np.eye(3)
    return Pose.from_matrix(np.column_stack([info.r, np.zeros(3)])).rotation_matrix


def camera_from_view(info: CameraInfo, rectified: bool) -> Pose:
    """From the frame that `Lens` projects in, which rectification turns, to the optical frame."""
    turn = rectified_from_camera(info).T if rectified else np.eye(3)
    return Pose.from_matrix(np.column_stack([turn, np.zeros(3)]))


def same_calibration(a: CameraInfo, b: CameraInfo) -> bool:
    """Whether everything but the stamp is equal."""
    return a is b or _calibration(a) == _calibration(b)


def _calibration(info: CameraInfo) -> tuple[object, ...]:
    numbers = (matrix.tobytes() for matrix in (info.k, info.d, info.r, info.p))
    return info.frame, info.width, info.height, info.model, *numbers


def _pinhole(info: CameraInfo, rectified: bool) -> Pinhole:
    if not _usable(info.k) or min(info.width, info.height) <= 0:
        raise DataError(
            f"The camera '{info.frame}' is uncalibrated: its CameraInfo has fx {info.k[0, 0]:g}, "
            f"fy {info.k[1, 1]:g} and size {info.width}x{info.height}. Calibrate it, or give a "
            "calibration file."
        )
    if rectified and not _usable(info.p) and np.any(info.d):
        raise DataError(
            f"The CameraInfo of '{info.frame}' has no P, which rectified images need. "
            "Use the raw images, or calibrate the camera again."
        )
    matrix = info.p if rectified and _usable(info.p) else info.k
    (fx, _, cx), (_, fy, cy) = matrix[:2, :3].tolist()
    return Pinhole(fx, fy, cx, cy, info.width, info.height)


def _usable(matrix: Array) -> bool:
    return bool(np.isfinite(matrix).all() and matrix[0, 0] > 0 and matrix[1, 1] > 0)


def _terms(info: CameraInfo) -> Array:
    given = np.trim_zeros(np.asarray(info.d, float).ravel(), "b")
    if len(given) and info.model not in _TERMS:
        raise DataError(
            f"The camera '{info.frame}' has the unknown distortion model '{info.model}'. "
            f"Calibrate it as one of {', '.join(_TERMS)}, or use rectified images."
        )
    if len(given) > _TERMS.get(info.model, 0) or not np.isfinite(given).all():
        raise DataError(
            f"The camera '{info.frame}' has D = {given.tolist()}, but {info.model} takes up to "
            f"{_TERMS[info.model]} finite terms. Calibrate it again, or use rectified images."
        )
    return np.pad(given, (0, 8 - len(given)))
