"""Initial extrinsics by RANSAC: those that put a planar patch on the board in the most poses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.calibration.patches import MOST_PATCHES, PlanePatch
from tracking_nodes.core.geometry.matrices import best_rotation, inverse, rigid

_HYPOTHESES, _ITERATIONS = 1500, 12
"""RANSAC draws, and Gauss-Newton steps on each. Fewer are faster, but may miss the mount."""
_IN_PLANE_WEIGHT = 0.01
"""Weight of a patch's offset from the board's centre. Low, as a patch may cover only a part."""
_INLIER_DISTANCE = 0.03
"""Metres from the board's plane. A pose costs at most this, so outliers cannot dominate."""
_MAX_CANDIDATES = 4
"""Mounts that are refined. Several are needed to notice that the poses are ambiguous."""
_MIN_CANDIDATE_DISTANCE = 0.15
"""Metres, or about radians: mounts whose matrices differ by less are the same candidate."""
_PADDING = 1e3
"""Metres. It fills unused patch slots with a place that is far from any board."""


class Mount(NamedTuple):
    camera_from_lidar: Array
    scale: float
    """The squares' size as the LiDAR measures it, over the size that was given."""


def rough_mounts(
    boards: Array, patches: Sequence[Sequence[PlanePatch]], half: Array, planar: bool
) -> list[Mount]:
    """Distinct ones, best first. `boards` (n, 4, 4) are the poses in the camera."""
    counts = np.array([len(found) for found in patches])
    drawn = 5 if planar else 3
    if np.count_nonzero(counts) < drawn:
        return []
    moments = np.full((len(boards), MOST_PATCHES, 2 if planar else 3, 4), _PADDING)
    for pose, found in enumerate(patches):
        for index, patch in enumerate(found):
            moments[pose, index] = patch.moments
    random = np.random.default_rng(0)
    poses = np.argsort(random.random((_HYPOTHESES, len(boards))) + (counts == 0), axis=1)[:, :drawn]
    # The board is usually the largest patch, but in some rooms it never is.
    bias = random.choice([1, 4, 16], (_HYPOTHESES, 1))
    picks = (random.random(poses.shape) ** bias * counts[poses]).astype(int)
    mounts, scales = _solve(boards[poses], moments[poses, picks], random)
    costs = _costs(mounts, scales, boards, moments, half)
    distinct: list[Mount] = []
    for _ in range(_MAX_CANDIDATES):
        if not np.isfinite(costs[best := costs.argmin()]):
            break
        distinct.append(Mount(mounts[best], float(scales[best])))
        costs[np.abs(mounts - mounts[best]).max(axis=(1, 2)) < _MIN_CANDIDATE_DISTANCE] = np.inf
    return distinct


def _solve(boards: Array, moments: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Gauss-Newton on every draw at once, from the fit of the patches' middles to the boards'."""
    ours, theirs = moments[:, :, 0, :3], boards[:, :, :3, 3]
    spread = (theirs - theirs.mean(axis=1, keepdims=True)).swapaxes(1, 2) @ ours
    turns = best_rotation(spread)
    # Middles that lie nearly in a row leave the turn open.
    turns[::3] = Rotation.from_quat(random.normal(size=(len(turns[::3]), 4))).as_matrix()
    shifts = theirs.mean(axis=1) - np.einsum("gij,gj->gi", turns, ours.mean(axis=1))
    scales = np.ones(len(turns))

    rows = [*range(moments.shape[2]), 0, 0]
    along = [2] * moments.shape[2] + [0, 1]
    weights = np.where(np.equal(along, 2), 1.0, _IN_PLANE_WEIGHT)[:, None]
    axes = (boards[:, :, :3, along].swapaxes(2, 3) * weights).reshape(len(turns), -1, 3)
    vectors, ones = np.split(moments[:, :, rows].reshape(len(turns), -1, 4), [3], axis=2)
    levels = ones[..., 0] * np.sum(axes * np.repeat(theirs, len(rows), axis=1), axis=2)
    for _ in range(_ITERATIONS):
        turned = vectors @ turns.swapaxes(1, 2)
        errors = np.sum(axes * (turned + ones * shifts[:, None]), axis=2) - scales[:, None] * levels
        slopes = np.concatenate([axes * ones, np.cross(turned, axes), -levels[..., None]], axis=2)
        normal = slopes.swapaxes(1, 2) @ slopes + 1e-5 * np.eye(7)
        steps = -np.linalg.solve(normal, slopes.swapaxes(1, 2) @ errors[..., None])[..., 0]
        steps /= np.maximum(2 * np.linalg.norm(steps[:, 3:], axis=1, keepdims=True), 1)
        turns = Rotation.from_rotvec(steps[:, 3:6]).as_matrix() @ turns
        shifts, scales = shifts + steps[:, :3], np.clip(scales + steps[:, 6], 0.3, 3)
    return rigid(turns, shifts), scales


def _costs(mounts: Array, scales: Array, boards: Array, moments: Array, half: Array) -> Array:
    costs = np.zeros(len(mounts))
    for board_from_camera, candidates in zip(inverse(boards), moments, strict=True):
        board_from_lidar = board_from_camera @ mounts
        board_from_lidar[:, :3, 3] += np.outer(scales - 1, board_from_camera[:3, 3])
        placed = candidates @ board_from_lidar[:, None].swapaxes(2, 3)
        inside = (np.abs(placed[:, :, 0, :2]) < scales[:, None, None] * half).all(axis=2)
        in_front = board_from_lidar[:, 2, 3:] < 0
        distances = np.where(inside & in_front, np.linalg.norm(placed[..., 2], axis=2), np.inf)
        costs += np.minimum(distances.min(axis=1), _INLIER_DISTANCE)
    return costs
