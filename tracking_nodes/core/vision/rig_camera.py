"""One camera of a rig, and the pinhole view that all of a rig's cameras can fill."""

import math
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pinhole import Pinhole

_MAX_WIDTH = 1300
"""Pixels. Wider images are shrunk by a whole factor, for speed; 1280 passes unchanged."""
_DISTORTED_REACH, _PINHOLE_REACH = math.tan(math.radians(55)), math.tan(math.radians(75))
"""The view's largest half-angle, as a tangent. Undistortion stretches a wider rim too far."""
_LEAST_ZOOM = 0.85
"""The least share of the focal length that a view keeps. Less loses detail in the centre."""
_GRID_STEP = 4
"""Pixels between the rays that find the shared view. Less crops more exactly, but is slower."""


class RigCamera:
    """A lens, how it is turned from the view, and the whole factor by which its images shrink."""

    def __init__(self, lens: Lens, lens_from_view: Array) -> None:
        self.lens, self.lens_from_view = lens, lens_from_view
        fx, fy, cx, cy, width, height = lens.pinhole
        self.shrink = n = math.ceil(width / _MAX_WIDTH)
        self.reduced = Pinhole(
            fx / n, fy / n, (cx + 0.5) / n - 0.5, (cy + 0.5) / n - 0.5, width // n, height // n
        )

    def is_already(self, view: Pinhole) -> bool:
        straight = np.allclose(self.lens_from_view, np.eye(3), rtol=0, atol=1e-5)
        same = np.allclose(self.reduced, view, rtol=0, atol=0.01)
        return straight and same and not self.lens.distorted

    def sources(self, rays: Array) -> Array:
        """For rays (n, 3) of the view: their pixels in the reduced image."""
        return (self.lens.project(rays @ self.lens_from_view.T) + 0.5) / self.shrink - 0.5

    def sees(self, rays: Array) -> Array:
        """Inside the image and clear of any fold-back, near which no detail is left."""
        clear = np.isfinite(self.sources(rays * (1.15, 1.15, 1))[:, 0])
        return clear & self.reduced.contains(self.sources(rays), -1e-6)


def pixel_grid(columns: Array, rows: Array) -> Array:
    return np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)


def shared_view(eyes: Sequence[RigCamera]) -> Pinhole:
    """The largest view without a blank pixel, at about the first eye's focal length."""
    first = eyes[0].reduced
    if all(eye.is_already(first) for eye in eyes):
        return first
    columns, rows = _candidates(eyes[0])
    rays = first.rays(pixel_grid(columns, rows))
    seen = np.all([eye.sees(rays) for eye in eyes], axis=0)
    left, top, right, bottom = _largest_rectangle(seen.reshape(len(rows), len(columns)))
    width, height = (right - left) * _GRID_STEP, (bottom - top) * _GRID_STEP
    if min(width / first.width, height / first.height) < 0.1:
        raise DataError(
            "The calibration leaves almost no undistorted view that every camera sees. "
            "Check D and R in the CameraInfo, and the TF between stereo cameras."
        )
    # Undistortion stretches the rim, and those extra pixels cost time without adding detail.
    zoom = math.sqrt(first.width * first.height / (width * height))
    zoom = min(max(zoom, _LEAST_ZOOM), 1.0, (_MAX_WIDTH - 1) / width)
    cx, cy = first.cx - float(columns[left]), first.cy - float(rows[top])
    size = int(width * zoom) + 1, int(height * zoom) + 1
    return Pinhole(first.fx * zoom, first.fy * zoom, cx * zoom, cy * zoom, *size)


def _candidates(eye: RigCamera) -> tuple[Array, Array]:
    """Columns and rows, on the reduced image's own grid, that span all that the eye may see."""
    full, reduced = eye.lens.pinhole, eye.reduced
    pixels = pixel_grid(np.linspace(0, full.width - 1, 9), np.linspace(0, full.height - 1, 9))
    rays = eye.lens.rays(pixels) @ eye.lens_from_view
    reach = _DISTORTED_REACH if eye.lens.distorted else _PINHOLE_REACH
    ends = np.array([[-reach, -reach], [reach, reach]])
    if (rays[:, 2] > 0).all():
        slopes = rays[:, :2] / rays[:, 2:]
        ends = np.clip([slopes.min(axis=0), slopes.max(axis=0)], -reach, reach)
    low, high = np.rint(reduced.project(np.column_stack([ends, np.ones(2)])))
    return np.arange(low[0], high[0] + 1, _GRID_STEP), np.arange(low[1], high[1] + 1, _GRID_STEP)


def _largest_rectangle(seen: Array) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, inclusive, among those that cross the middle of the region."""
    best, largest = (0, 0, 0, 0), 0
    if not seen.any():
        return best
    middle = int(np.nonzero(seen)[1].mean())
    leftward = np.cumprod(seen[:, middle::-1], axis=1).sum(axis=1)
    rightward = np.cumprod(seen[:, middle:], axis=1).sum(axis=1)
    for top in range(len(seen)):
        left, right = np.minimum.accumulate(leftward[top:]), np.minimum.accumulate(rightward[top:])
        areas = (left + right - 1) * np.arange(1, len(left) + 1)
        down = int(areas.argmax())
        if areas[down] > largest:
            largest = areas[down]
            best = middle + 1 - int(left[down]), top, middle - 1 + int(right[down]), top + down
    return best
