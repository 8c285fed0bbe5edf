"""Scores a trajectory by its absolute error after alignment, as the TUM benchmark and evo do."""

from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND

_NEAR = SECOND // 100
_LONGEST_GAP = SECOND // 5
_STILL = 1e-9


@dataclass(frozen=True, eq=False)
class Comparison:
    stamps: Array
    """Of the estimated poses that have truth."""
    aligned: Array
    """Their positions (n, 3) in the truth's frame."""
    true: Array
    scale: float
    truth_from_estimate: Array
    """4x4 and rigid. It applies to positions that have been multiplied by `scale`."""

    @property
    def matched(self) -> int:
        return len(self.stamps)

    @property
    def ate(self) -> float:
        """The root mean square of the distances to truth."""
        return float(np.sqrt(np.square(self.aligned - self.true).sum(axis=1).mean()))

    @property
    def length(self) -> float:
        """Of the true path through the matched poses."""
        return float(np.linalg.norm(np.diff(self.true, axis=0), axis=1).sum())

    def align(self, points: Array) -> Array:
        """Moves points (n, 3) of the estimate's frame, such as a map's, into the truth's."""
        return matrices.apply(self.truth_from_estimate, self.scale * points)


def compare(estimate: Trajectory, truth: Trajectory, with_scale: bool = False) -> Comparison:
    """Raises DataError if no pose has truth."""
    if len(truth.stamps):
        known, true = _positions_at(truth, estimate.stamps)
        if known.any():
            positions = estimate.poses[known, :3, 3]
            scale, transform = _umeyama(positions, true[known], with_scale)
            aligned = matrices.apply(transform, scale * positions)
            return Comparison(estimate.stamps[known], aligned, true[known], scale, transform)
    raise DataError(
        f"none of the {len(estimate.stamps)} poses has truth near its stamp; "
        "check that both come from one recording"
    )


def _positions_at(truth: Trajectory, stamps: Array) -> tuple[Array, Array]:
    """Which stamps have truth, and positions: the nearest if it is near, else interpolated."""
    after = np.searchsorted(truth.stamps, stamps)
    before, after = np.maximum(after - 1, 0), np.minimum(after, len(truth.stamps) - 1)
    since, until = np.abs(stamps - truth.stamps[before]), np.abs(truth.stamps[after] - stamps)
    near = np.minimum(since, until) <= _NEAR
    bridged = (before < after) & (since + until < _LONGEST_GAP)
    share = np.where(near, until < since, since / np.maximum(since + until, 1))[:, None]
    positions = truth.poses[:, :3, 3]
    return near | bridged, (1 - share) * positions[before] + share * positions[after]


def _umeyama(points: Array, targets: Array, with_scale: bool) -> tuple[float, Array]:
    """Least squares. On a line or a point, one of the rotations that fit equally well."""
    middle, target_middle = points.mean(axis=0), targets.mean(axis=0)
    points, targets = points - middle, targets - target_middle
    left, strengths, right = np.linalg.svd(targets.T @ points)
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    rotation = left * signs @ right
    scale = 1.0
    if with_scale and min(np.abs(points).max(), np.abs(targets).max()) > _STILL:
        scale = float(strengths @ signs / np.square(points).sum())
    return scale, matrices.rigid(rotation, target_middle - scale * rotation @ middle)
