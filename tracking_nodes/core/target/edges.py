"""Fits a pose to the target's outline, which it finds to a fraction of a pixel."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import correlate1d

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.target.patch import Patch
from tracking_nodes.core.target.pose_fit import Misfit, fit_pose
from tracking_nodes.core.target.shape import FlatShape, in_space, on_plane

OUTLIER = 3.0
"""In standard deviations."""

_POINTS = 80
"""Samples round the outline. More average out noise, until neighbours share their pixels."""
_STEP = 0.5
"""Pixels between samples across an edge: fine enough for a parabola to find its peak."""
_ACROSS = np.arange(-7, 7.1, _STEP)
"""Pixels to either side of the outline: the widest search, plus the slope filter's reach."""
_SLOPE = np.arange(-4, 5) * np.exp(-0.5 * (np.arange(-4, 5) * _STEP / 0.7) ** 2)
"""A derivative of a Gaussian with a sigma of 0.7 px, scaled below to give slope per pixel."""
_SLOPE /= _STEP * _SLOPE @ np.arange(-4, 5)
_WARP = 0.005
"""How far a real target's edge may stray, as a share of its size."""
_CONVERGED, _MIN_EDGE_TOLERANCE = 0.15, 0.45
"""Pixels: the step at which the fit stops, and the least distance that counts as on an edge."""
_MIN_CONTRAST = 3.0
"""Grey levels a pixel. A weaker gradient is taken for noise."""


class Outline(NamedTuple):
    pose: Array
    misfit: Misfit
    seen: float
    """The share that is inside the image."""
    support: float
    """Of that, the share which lies on an edge."""


def follow_outline(patch: Patch, shape: FlatShape, pose: Array) -> Outline | None:
    """From a pose that puts the outline within about three pixels."""
    for reach in (3.5, 2.0, 2.0, 2.0, 1.5, 1.5):
        rays, weights, seen, errors = _measure(patch, shape, pose, reach)
        if len(rays) < _POINTS // 4:
            return None
        misfit = _misfit(shape, rays, weights)
        fit = fit_pose(misfit, pose, OUTLIER * reach / 1.5)
        moved = np.abs(fit.residuals - misfit(pose)) * errors
        pose = fit.pose
        if reach < 3 and moved.max() < _CONVERGED:
            break
    off = np.abs(fit.residuals) * errors / max(_MIN_EDGE_TOLERANCE, _WARP * patch.span)
    return Outline(pose, misfit, seen / _POINTS, float(np.sum(1 / (1 + off**4))) / seen)


def _misfit(shape: FlatShape, rays: Array, weights: Array) -> Misfit:
    return lambda poses: shape.outside(on_plane(poses, rays)) * weights


def _measure(
    patch: Patch, shape: FlatShape, pose: Array, reach: float
) -> tuple[Array, Array, int, Array]:
    """Rays to the edge, their weights by the metre, the count in view, and errors in pixels."""
    points, normals = shape.outline(_POINTS)
    nudge = 1e-3 * shape.width
    shifts = (0, nudge * normals, nudge * normals[:, ::-1] * (1, -1))
    places, out, along = patch.project(np.array([in_space(pose, points + by) for by in shifts]))
    spacing = np.median(np.linalg.norm(np.diff(places, axis=0), axis=1))
    along = (along - places) / np.linalg.norm(along - places, axis=1, keepdims=True)
    across = along[:, ::-1] * (1, -1)
    pixels_a_metre = np.abs(np.sum((out - places) * across, axis=1)) / nudge

    lines = places[:, None] + _ACROSS[:, None] * across[:, None]
    beside = np.array([-1, 0, 1])[:, None, None, None] * along[:, None] * np.fmin(spacing / 3, 2)
    light, visible = patch.sample((lines + beside).reshape(-1, len(_ACROSS), 2))
    light = light.reshape(3, _POINTS, len(_ACROSS), -1).mean(axis=0)
    seen = visible.reshape(3, _POINTS, -1)[..., np.abs(_ACROSS) <= reach + 1].all(axis=(0, 2))

    slopes = correlate1d(light, _SLOPE, axis=1)
    contrast = np.linalg.norm(correlate1d(patch.levels(light), _SLOPE, axis=1), axis=-1)
    steep = np.linalg.norm(slopes, axis=-1)
    peaks = (steep >= np.roll(steep, 1, axis=1)) & (steep > np.roll(steep, -1, axis=1))
    peaks &= (contrast > _MIN_CONTRAST) & (np.abs(_ACROSS) <= reach)
    liking = peaks * np.sqrt(contrast) * np.exp(-((_ACROSS / reach) ** 2) * 2)
    rows = np.flatnonzero(seen & peaks.any(axis=1))
    at = liking[rows].argmax(axis=1)
    before, top, after = (steep[rows, at + step] for step in (-1, 0, 1))
    offsets = _ACROSS[at] + _STEP * (after - before) / (2 * (2 * top - before - after))
    rays = patch.rays(places[rows] + offsets[:, None] * across[rows])
    # Points less than three pixels apart share their noise.
    errors = np.hypot(0.08, 2.0 / contrast[rows, at]) * np.sqrt(np.fmax(3 / spacing, 1))
    usable = np.isfinite(rays[:, 0])
    return rays[usable], (pixels_a_metre[rows] / errors)[usable], int(seen.sum()), errors[usable]
