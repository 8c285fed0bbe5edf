"""Flat things in a LiDAR's view that might be the board. In a planar scan they are lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, rms

_BIN = np.radians(1.0)
_COLUMNS, _ROWS = 361, 181
_IN_FRONT = 0.08
_VOXEL = 0.03
_THICKNESS = 0.025
_TRIALS, _MOST_TRIED = 200, 3000
_FEWEST = 6
MOST_PATCHES = 6


class PlanePatch(NamedTuple):
    moments: Array
    """(3, 4), or (2, 4) for a line: the centroid with a 1, then each axis's spread with a 0.

    Times a plane, it gives numbers whose length is the patch's RMS distance from that plane.
    """
    points: int
    noise: float
    """RMS distance of the points from the patch."""


def foregrounds(clouds: Sequence[Array]) -> list[Array]:
    """Of each cloud, the points that two of the others saw past. The room itself never is."""
    nearest = np.full((len(clouds), _ROWS * _COLUMNS), np.inf, np.float32)
    polar = [_polar(cloud) for cloud in clouds]
    for image, (bins, ranges) in zip(nearest, polar, strict=True):
        np.minimum.at(image, bins, ranges)
    behind = np.sort(nearest, axis=0)[-2]
    return [
        cloud[ranges < behind[bins] - _IN_FRONT]
        for cloud, (bins, ranges) in zip(clouds, polar, strict=True)
    ]


def find_patches(points: Array, size: float, planar: bool) -> list[PlanePatch]:
    """The largest flat pieces that are no more than about `size` across, by RANSAC."""
    random, axes = np.random.default_rng(0), 2 if planar else 3
    _, firsts = np.unique(np.floor(points / _VOXEL) @ (1, 2e3, 4e6), return_index=True)
    left = points[random.permutation(firsts)[: 10 * _MOST_TRIED], :axes].astype(float)
    patches: list[PlanePatch] = []
    for _ in range(MOST_PATCHES):
        if len(left) < _FEWEST:
            break
        seeds = left[random.integers(len(left), size=_TRIALS)]
        tried = left[:_MOST_TRIED]
        offsets = tried - seeds[:, None]
        distances = np.linalg.norm(offsets, axis=2)
        chances = random.random(distances.shape) * (distances < size / 2)
        partners = np.argpartition(-chances, axes - 1, axis=1)[:, : axes - 1]
        normals = np.linalg.svd(offsets[np.arange(_TRIALS)[:, None], partners])[2][:, -1]
        flat = np.abs(np.einsum("tnk,tk->tn", offsets, normals)) < _THICKNESS
        members = flat & (distances < size / 2)
        best = int(members.sum(axis=1).argmax())
        piece = tried[members[best]]
        for _ in range(3):
            if len(piece) < _FEWEST:
                return patches
            centre = piece.mean(axis=0)
            normal = np.linalg.svd(piece - centre, full_matrices=False)[2][-1]
            taken = np.abs((left - centre) @ normal) < _THICKNESS
            taken &= np.linalg.norm(left - centre, axis=1) < 0.6 * size
            piece = left[taken]
        left = left[~taken]
        if patch := fit_patch(piece, planar):
            patches.append(patch)
    return patches


def fit_patch(points: Array, planar: bool) -> PlanePatch | None:
    """Noise lies along the beams, so ranges are fitted: distances would turn a slanted plane."""
    if len(points) < _FEWEST:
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
