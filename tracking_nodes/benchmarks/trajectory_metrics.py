"""Scores a trajectory by its absolute error after alignment, as the TUM benchmark and evo do."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND

_NEAR = SECOND // 100
_LONGEST_GAP = SECOND // 5
_STILL = 1e-9
_OTHER_AXES = 0.25
"""Squared errors above this share of the squared motion come from other axes, not from drift."""


@dataclass(frozen=True, eq=False)
class TrajectoryComparison:
    stamps: Array
    """Of the estimated poses that have truth."""
    aligned: Array
    """Their positions (n, 3) in the truth's frame."""
    true: Array
    scale: float
    poses: Array
    true_poses: Array
    """Both (n, 4, 4), each in its own frame."""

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

    def rpe(self) -> tuple[float, float] | None:
        """The relative pose error over a second, as root mean squares in metres and radians."""
        later = np.searchsorted(self.stamps, self.stamps + SECOND - _NEAR)
        (first,) = np.nonzero(later < len(later))
        first = first[self.stamps[later[first]] - self.stamps[first] < SECOND + _LONGEST_GAP]
        if not len(first):
            return None
        own, true = (_steps(one[first], one[later[first]]) for one in (self.poses, self.true_poses))
        own[0] *= self.scale
        # Truth that does not name its frame may be of an optical one, with other axes.
        axes = umeyama(np.vstack([*own, *-own]), np.vstack([*true, *-true]), False)[1][:3, :3]
        errors = [
            np.square(own @ turn.T - true).sum(axis=2).mean(axis=1) for turn in (np.eye(3), axes)
        ]
        best = errors[int(errors[0].sum() > _OTHER_AXES * np.square(true).sum(axis=(0, 2)).mean())]
        return float(np.sqrt(best[0])), float(np.sqrt(best[1]))

    def rows(self) -> dict[str, object]:
        """For a report."""
        rows: dict[str, object] = {"ATE (m)": f"{self.ate:.4f}"}
        if rpe := self.rpe():
            rows["RPE over 1 s (m)"] = f"{rpe[0]:.4f}"
            rows["RPE over 1 s (degrees)"] = f"{np.degrees(rpe[1]):.3f}"
        return rows | {"Path length (m)": f"{self.length:.2f}", "Poses scored": self.matched}


def compare(
    estimate: Trajectory, truth: Trajectory, with_scale: bool = False
) -> TrajectoryComparison:
    """Raises DataError if no pose has truth."""
    poses = [pose_at(truth, stamp) for stamp in estimate.stamps.tolist()]
    known = [index for index, pose in enumerate(poses) if pose is not None]
    if not known:
        raise DataError(
            f"none of the {len(estimate.stamps)} poses has truth near its stamp; "
            "check that both come from one recording"
        )
    true_poses = np.array([pose for pose in poses if pose is not None])
    true = true_poses[:, :3, 3]
    positions = estimate.poses[known, :3, 3]
    scale, transform = umeyama(positions, true, with_scale)
    aligned = matrices.apply(transform, scale * positions)
    return TrajectoryComparison(
        estimate.stamps[known], aligned, true, scale, estimate.poses[known], true_poses
    )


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


def _steps(before: Array, after: Array) -> Array:
    """(2, n, 3): the translations and the rotation vectors, each along the axes of `before`."""
    steps = matrices.inverse(before) @ after
    return np.array([steps[:, :3, 3], Rotation.from_matrix(steps[:, :3, :3]).as_rotvec()])


def umeyama(points: Array, targets: Array, with_scale: bool) -> tuple[float, Array]:
    """Least squares. On a line or a point, one of the rotations that fit equally well."""
    middle, target_middle = points.mean(axis=0), targets.mean(axis=0)
    points, targets = points - middle, targets - target_middle
    products = targets.T @ points
    rotation = matrices.best_rotation(products)
    scale = 1.0
    if with_scale and min(np.abs(points).max(), np.abs(targets).max()) > _STILL:
        scale = float(np.vdot(rotation, products) / np.square(points).sum())
    return scale, matrices.rigid(rotation, target_middle - scale * rotation @ middle)
