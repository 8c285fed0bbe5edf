"""Scores a trajectory by its absolute error after alignment, as the TUM benchmark and evo do."""

from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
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


def compare(estimate: Trajectory, truth: Trajectory, with_scale: bool = False) -> Comparison:
    """Raises DataError if no pose has truth."""
    poses = [pose_at(truth, stamp) for stamp in estimate.stamps.tolist()]
    known = [index for index, pose in enumerate(poses) if pose is not None]
    if not known:
        raise DataError(
            f"none of the {len(estimate.stamps)} poses has truth near its stamp; "
            "check that both come from one recording"
        )
    true = np.array([pose[:3, 3] for pose in poses if pose is not None])
    positions = estimate.poses[known, :3, 3]
    scale, transform = umeyama(positions, true, with_scale)
    aligned = matrices.apply(transform, scale * positions)
    return Comparison(estimate.stamps[known], aligned, true, scale)


def pose_at(truth: Trajectory, stamp: int, near: int = _NEAR) -> Array | None:
    """The nearest pose if it is within `near` ns, else one interpolated across a short gap."""
    after = int(np.searchsorted(truth.stamps, stamp))
    around = slice(max(after - 1, 0), after + 1)
    apart, poses = np.abs(truth.stamps[around] - stamp), truth.poses[around]
    if len(apart) and apart.min() <= near:
        return poses[apart.argmin()]
    if len(apart) == 2 and apart.sum() < _LONGEST_GAP:
        one, other = map(Pose.from_matrix, poses)
        return one.towards(other, float(apart[0] / apart.sum())).matrix
    return None


def umeyama(points: Array, targets: Array, with_scale: bool) -> tuple[float, Array]:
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
