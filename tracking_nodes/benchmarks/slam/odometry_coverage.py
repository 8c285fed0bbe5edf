"""Scores the covariances of `vo/odom`, allowing for the error of the truth itself."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.benchmarks.coverage import coverage
from tracking_nodes.benchmarks.trajectory_metrics import pose_at
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.sources.source import Source


class TruthSigma(NamedTuple):
    """Of a true pose, along and about each axis."""

    metres: float = 0.0
    degrees: float = 0.0
    speed: float | None = None
    """m/s of its linear velocity, if that is known apart from `metres`."""

    @property
    def covariance(self) -> Array:
        return np.diag(np.repeat((self.metres, math.radians(self.degrees)), 3) ** 2)


USUAL_SIGMAS = {
    "TUM RGB-D": TruthSigma(0.001, 0.1),
    "EuRoC": TruthSigma(0.001, 0.05),
    "KITTI odometry": TruthSigma(0.02, 0.1),
    "KITTI raw": TruthSigma(0.02, 0.1),
}
"""By a source's format: motion capture, a laser tracker with an IMU, and RTK GPS with an IMU."""
_JITTER = 0.1
"""The share of the truth's sigma that changes from frame to frame, and so shows in a twist."""


def stated_sigma(source: Source) -> TruthSigma:
    """What the truth itself shows, and otherwise what is usual for its format."""
    usual = USUAL_SIGMAS.get(source.format, TruthSigma())
    if not source.truth_accuracy:
        return usual
    metres, speed = source.truth_accuracy
    return TruthSigma(metres, usual.degrees, speed)


class OdometryCoverage(NamedTuple):
    """The shares of errors within the 95% bound."""

    position: float | None
    orientation: float | None
    linear: float | None
    angular: float | None


def odometry_coverage(
    sent: Sequence[Odometry], truth: Trajectory, sigma: TruthSigma
) -> OdometryCoverage | None:
    """The truth is tied to the first pose alone. None unless two poses have truth."""
    found = [pose_at(truth, one.stamp, near=0) for one in sent]
    known = [index for index, pose in enumerate(found) if pose is not None]
    if len(known) < 2:
        return None
    poses = np.array([sent[index].pose.matrix for index in known])
    true = np.array([found[index] for index in known])
    true = poses[0] @ matrices.inverse(true[0]) @ true
    later = [sent[index] for index in known[1:]]

    turns = Rotation.from_matrix((poses @ matrices.inverse(true))[:, :3, :3]).as_rotvec()
    errors = np.hstack([poses[:, :3, 3] - true[:, :3, 3], turns])[1:]
    # The error of the first true pose swings all later ones about it.
    levers = np.tile(np.eye(4), (len(later), 1, 1))
    levers[:, :3, 3] = poses[0, :3, 3] - poses[1:, :3, 3]
    swing = matrices.adjoint(levers)
    allowed = sigma.covariance + swing @ sigma.covariance @ swing.transpose(0, 2, 1)
    of_poses = _halves(errors, allowed + [one.pose_covariance for one in later])

    seconds = np.diff([sent[index].stamp for index in known]) / SECOND
    steps = (np.diff(known) == 1) & (seconds > 0)
    twists, spans = np.array([one.twist for one in later])[steps], seconds[steps, None]
    errors = twists - _motions(true)[steps] / spans
    allowed = 2 * (_JITTER / spans[:, None]) ** 2 * sigma.covariance
    if sigma.speed is not None:
        allowed[:, :3, :3] = sigma.speed**2 * np.eye(3)
    stated = np.array([one.twist_covariance for one in later])[steps]
    return OdometryCoverage(*of_poses, *_halves(errors, allowed + stated))


def _motions(poses: Array) -> Array:
    """From each pose to the next, along the axes that the body has halfway."""
    steps = matrices.inverse(poses[:-1]) @ poses[1:]
    turns = Rotation.from_matrix(steps[:, :3, :3]).as_rotvec()
    return np.hstack([Rotation.from_rotvec(-turns / 2).apply(steps[:, :3, 3]), turns])


def _halves(errors: Array, covariances: Array) -> list[float | None]:
    return [coverage(errors[:, at], covariances[:, at, at]) for at in (slice(3), slice(3, 6))]
