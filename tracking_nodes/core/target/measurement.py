"""From a box in one image to the target's pose in the camera's frame."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.target.alignment import TargetTemplate
from tracking_nodes.core.target.edges import OUTLIER, follow_outline
from tracking_nodes.core.target.outline_search import OutlineSearch, merit_of
from tracking_nodes.core.target.patch import Patch
from tracking_nodes.core.target.picture_search import find_picture
from tracking_nodes.core.target.plane_poses import (
    circle_poses,
    mirrored,
    parallelogram_pose,
    tilt_of,
)
from tracking_nodes.core.target.pose_fit import Misfit, PoseFit, fit_pose
from tracking_nodes.core.target.rings import ring_costs
from tracking_nodes.core.target.shape import FlatShape, on_plane

_SMALLEST = 10
"""Pixels across. A smaller box holds too little outline for a pose."""
_MAX_TILT = math.radians(75)
"""From the line of sight. The target is then a quarter as wide, and its pose is unreliable."""
_MIN_BOX_SHARE, _MIN_PREDICTED_FIT = 0.88, 0.88
"""The predicted box is used if it spans this share of the given one, and this share then fits."""
_LEAST_SEEN = 0.6
"""The share of the target that must be in the image. Less leaves the pose ill-constrained."""
_TRACKED_SUPPORT, _FRESH_SUPPORT = 0.7, 0.82
"""The share of an outline on edges. Three true sides make 0.75, which only a track may accept."""
_LEAST_MERIT, _EARLY_EXIT_MERIT = 0.3, 0.88
"""Values of `merit_of`: the least for an outline, and one that saves trying other starts."""
_EDGE_BIAS, _PICTURE_BIAS = 0.12, 0.06
"""Pixels by which the target may seem too large or small in image after image."""
_LENS_BIAS = 0.001
"""The relative error of range that is assumed from the focal length's calibration, 1 sigma."""

_Found = tuple[tuple[PoseFit, ...], float]
"""The poses, and `PoseMeasurement.whole`."""


class WithheldError(Exception):
    """Says why this image gives no pose. It never leaves the locator."""


class PoseMeasurement(NamedTuple):
    fits: tuple[PoseFit, ...]
    """A flat shape has two poses that look alike."""
    bias: Array
    """(3, 3): the covariance of errors in position that filtering does not remove."""
    whole: float = 1.0
    """The share of the target that is seen and fits."""


class PoseSolver:
    def __init__(self, shape: FlatShape, picture: TargetTemplate | None, gamma: float) -> None:
        self._shape, self._picture, self._gamma = shape, picture, gamma

    def measure(
        self, pixels: Array, lens: Lens, box: Box, expected: Array | None
    ) -> PoseMeasurement:
        """`expected` is a pose that saves the search if it fits. Raises WithheldError."""
        if expected is not None:
            # A tracker's box keeps its proportions as the target turns, so the track's is truer.
            # One that is much the smaller may be a frame's inner edge, though.
            own, (x, y) = self._shape.box(expected, lens), box.centre
            holds = own.x < x < own.x + own.w and own.y < y < own.y + own.h
            if holds and (own.w > _MIN_BOX_SHARE * box.w or own.h > _MIN_BOX_SHARE * box.h):
                with suppress(WithheldError):
                    measurement = self._measure_in(own, pixels, lens, expected)
                    # That box comes from the prediction itself, so the image must confirm it.
                    if measurement.whole > _MIN_PREDICTED_FIT:
                        return measurement
        return self._measure_in(box, pixels, lens, expected)

    def _measure_in(
        self, box: Box, pixels: Array, lens: Lens, expected: Array | None
    ) -> PoseMeasurement:
        box = box.clipped(*lens.pinhole[4:])
        if not min(box.w, box.h) >= _SMALLEST:
            raise WithheldError(f"its box is under {_SMALLEST} pixels across: too far, or edge-on")
        patch = Patch(pixels, lens, box, self._gamma, 100 if self._picture else 200)
        with np.errstate(invalid="ignore", divide="ignore"):
            fits, whole = (
                self._by_picture(self._picture, patch, expected)
                if self._picture
                else self._by_outline(patch, expected)
            )
        best = min(fits, key=lambda fit: fit.cost)
        if tilt_of(best.pose) > _MAX_TILT:
            raise WithheldError("it is seen edge-on")
        bias = self._bias(best.pose, lens, whole)
        # What a poor fit adds to that changes from image to image, so the filter must know it too.
        extra = np.pad(bias - self._bias(best.pose, lens, 1.0), (0, 3))
        fits = tuple(fit._replace(covariance=fit.covariance + extra) for fit in fits)
        return PoseMeasurement(fits, bias, whole)

    def _by_picture(self, picture: TargetTemplate, patch: Patch, expected: Array | None) -> _Found:
        match = find_picture(picture, patch, expected)
        if not match or match.seen < _LEAST_SEEN:
            raise _none("nothing in its box looks like the picture", patch)
        fits = _both_ways(match.misfit, parallelogram_pose(match.corners, self._shape), np.inf)
        corners = self._shape.corners
        off = min(np.abs(on_plane(fit.pose, match.corners) - corners).max() for fit in fits)
        if off > 0.1 * np.abs(corners).max():
            raise WithheldError("it looks like the picture, but not in the proportions of size")
        return fits, match.seen * match.likeness

    def _by_outline(self, patch: Patch, expected: Array | None) -> _Found:
        best, to_beat = None, _LEAST_MERIT
        for pose in self._starts(patch, expected):
            outline = follow_outline(patch, self._shape, pose)
            least = _TRACKED_SUPPORT if pose is expected else _FRESH_SUPPORT
            if outline and outline.support > least and outline.seen >= _LEAST_SEEN:
                pixels = self._shape.pixels(outline.pose, patch.lens)
                if (merit := float(merit_of(outline.support, pixels, patch))) > to_beat:
                    best, to_beat = outline, merit
                if merit > _EARLY_EXIT_MERIT:
                    break
        if not best:
            raise _none("no outline of that shape fits its box", patch)
        fits = _both_ways(best.misfit, best.pose, OUTLIER)
        if self._shape.round:
            # Both poses explain an ellipse exactly.
            costs = ring_costs(patch, [fit.pose for fit in fits], self._shape.width / 2)
            fits = tuple(fit._replace(cost=cost) for fit, cost in zip(fits, costs, strict=True))
        return fits, best.seen * best.support**2

    def _starts(self, patch: Patch, expected: Array | None) -> Iterator[Array]:
        shape = self._shape
        if expected is not None:
            yield expected
        search = OutlineSearch(patch)
        if shape.round:
            yield from (next(circle_poses(cone, shape.width / 2)) for cone in search.ellipses(3))
            return
        for rays in search.quadrilaterals(4):
            # Which side is the width? The corner that is highest and leftmost is tried first.
            rays = np.roll(rays, -int(np.argmin(rays[:, 0] + rays[:, 1])), axis=0)
            for turn in range(1 if self.symmetry == 4 else 2):
                yield _through(np.roll(rays, turn, axis=0), shape)

    @property
    def symmetry(self) -> float:
        """In how many turns about its normal it looks the same."""
        shape = self._shape
        if self._picture:
            return 1
        square = shape.width == shape.height and math.isclose(shape.angle, math.pi / 2)
        return math.inf if shape.round else 4 if square else 2

    def _bias(self, pose: Array, lens: Lens, whole: float) -> Array:
        """It grows steeply as less than the `whole` target is seen and fits."""
        place = pose[:3, 3]
        pixel = float(np.linalg.norm(place)) / lens.pinhole.fx
        error = pixel * (_PICTURE_BIAS if self._picture else _EDGE_BIAS) / whole
        size = min(self._shape.width, self._shape.height) * math.sqrt(math.cos(tilt_of(pose)))
        share = math.hypot(error / size, _LENS_BIAS, (1 - whole) ** 2)
        return share**2 * np.outer(place, place) + error**2 * np.eye(3)


def _none(reason: str, patch: Patch) -> WithheldError:
    x, y, w, h = patch.box
    width, height = patch.lens.pinhole[4:]
    cut = min(x, y, width - x - w, height - y - h) < 2
    return WithheldError("it is cut by the image's edge" if cut else reason)


def _through(rays: Array, shape: FlatShape) -> Array:
    """The closed form is exact, but a pixel's error in a small target's corners throws it."""
    rough = parallelogram_pose(rays, shape)

    def misfit(poses: Array) -> Array:
        seen = shape.corners @ np.swapaxes(poses[..., :3, :2], -1, -2) + poses[..., None, :3, 3]
        off = seen[..., :2] / seen[..., 2:] - rays[:, :2]
        return 1000 * off.reshape(*off.shape[:-2], 8)

    return min(
        (fit_pose(misfit, one) for one in (rough, mirrored(rough))), key=lambda f: f.cost
    ).pose


def _both_ways(misfit: Misfit, pose: Array, outlier: float) -> tuple[PoseFit, ...]:
    """Where the residuals exceed what noise explains, the covariances grow with them."""
    first = fit_pose(misfit, pose, outlier)
    fits = first, fit_pose(misfit, mirrored(first.pose), outlier)
    excess = max(min(fit.cost for fit in fits) / (len(first.residuals) - 6), 1.0)
    return tuple(
        fit._replace(covariance=fit.covariance * excess, cost=fit.cost / excess) for fit in fits
    )
