"""Planar patches in a LiDAR's view that might be the board. In a planar scan they are lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, rms

_BIN = np.radians(1.0)
"""A cell of the range image. Finer cells are more often empty; coarser ones blur edges."""
_COLUMNS, _ROWS = 361, 181
"""Bins of azimuth and elevation, over the whole sphere."""
_FOREGROUND_MARGIN = 0.08
"""Metres in front of the background. It must exceed range noise, or walls are foreground."""
_VOXEL = 0.03
"""Metres. One point is kept per voxel, so that patches compete by area and not by density."""
_INLIER_DISTANCE = 0.025
"""Metres from a RANSAC plane. Less loses noisy points; more takes in what is behind it."""
_TRIALS, _MAX_SCORED_POINTS = 200, 3000
"""RANSAC planes per patch, and points that each is scored on. Time goes with the product."""
_MIN_POINTS = 6
"""In a patch: twice what defines a plane, so that its noise can be estimated."""
MOST_PATCHES = 6
"""Candidates per pose, since the board is not always the largest. More dilute RANSAC's draws."""


class PlanePatch(NamedTuple):
    moments: Array
    """(3, 4), or (2, 4) for a line: the centroid with a 1, then each axis's spread with a 0.

    Times a plane, it gives numbers whose length is the patch's RMS distance from that plane.
    """
    points: int
    noise: float
    """RMS distance of the points from the patch."""


def foregrounds(clouds: Sequence[Array]) -> list[Array]:
    """Background subtraction: of each cloud, the points that two of the others saw past."""
    nearest = np.full((len(clouds), _ROWS * _COLUMNS), np.inf, np.float32)
    polar = [_polar(cloud) for cloud in clouds]
    for image, (bins, ranges) in zip(nearest, polar, strict=True):
        np.minimum.at(image, bins, ranges)
    behind = np.sort(nearest, axis=0)[-2]
    return [
        cloud[ranges < behind[bins] - _FOREGROUND_MARGIN]
        for cloud, (bins, ranges) in zip(clouds, polar, strict=True)
    ]


def find_patches(points: Array, size: float, planar: bool) -> list[PlanePatch]:
    """The largest flat pieces that are no more than about `size` across, by RANSAC."""
    random, axes = np.random.default_rng(0), 2 if planar else 3
    _, firsts = np.unique(np.floor(points / _VOXEL) @ (1, 2e3, 4e6), return_index=True)
    left = points[random.permutation(firsts)[: 10 * _MAX_SCORED_POINTS], :axes].astype(float)
    patches: list[PlanePatch] = []
    for _ in range(MOST_PATCHES):
        if len(left) < _MIN_POINTS:
            break
        seeds = left[random.integers(len(left), size=_TRIALS)]
        tried = left[:_MAX_SCORED_POINTS]
        offsets = tried - seeds[:, None]
        distances = np.linalg.norm(offsets, axis=2)
        chances = random.random(distances.shape) * (distances < size / 2)
        partners = np.argpartition(-chances, axes - 1, axis=1)[:, : axes - 1]
        normals = np.linalg.svd(offsets[np.arange(_TRIALS)[:, None], partners])[2][:, -1]
        flat = np.abs(np.einsum("tnk,tk->tn", offsets, normals)) < _INLIER_DISTANCE
        members = flat & (distances < size / 2)
        best = int(members.sum(axis=1).argmax())
        piece = tried[members[best]]
        for _ in range(3):
            if len(piece) < _MIN_POINTS:
                return patches
            centre = piece.mean(axis=0)
            normal = np.linalg.svd(piece - centre, full_matrices=False)[2][-1]
            taken = np.abs((left - centre) @ normal) < _INLIER_DISTANCE
            taken &= np.linalg.norm(left - centre, axis=1) < 0.6 * size
            piece = left[taken]
        left = left[~taken]
        if patch := fit_patch(piece, planar):
            patches.append(patch)
    return patches


def fit_patch(points: Array, planar: bool) -> PlanePatch | None:
    """Noise lies along the beams, so ranges are fitted: distances would turn a slanted plane."""
    if len(points) < _MIN_POINTS:
        return None
    axes = 2 if planar else 3
    ranges = np.linalg.norm(points[:, :axes].astype(float), axis=1)
    beams = points[:, :axes] / ranges[:, None]
    kept = np.ones(len(points), bool)
    for _ in range(4):
        plane = np.linalg.lstsq(beams[kept], 1 / ranges[kept], rcond=None)[0]
        expected = 1 / np.maximum(beams @ plane, 1e-3)
        errors = np.abs(ranges - expected)
        kept = errors <= max(4.5 * float(np.median(errors)), 1e-3)
    surface = beams[kept] * expected[kept, None]
    variances, directions = np.linalg.eigh(np.cov(surface.T))
    moments = np.zeros((axes, 4))
    moments[0, :axes], moments[0, 3] = surface.mean(axis=0), 1
    moments[1:, :axes] = (directions * np.sqrt(np.abs(variances))).T[1:]
    distances = errors[kept] * (beams[kept] @ directions[:, 0])
    return PlanePatch(moments, len(surface), rms(distances))


def _polar(points: Array) -> tuple[Array, Array]:
    x, y, z = points.T
    column = np.rint((np.arctan2(y, x) + np.pi) / _BIN).astype(np.int32)
    row = np.rint((np.arctan2(z, np.hypot(x, y)) + np.pi / 2) / _BIN).astype(np.int32)
    return row * _COLUMNS + column, np.linalg.norm(points, axis=1).astype(np.float32)
