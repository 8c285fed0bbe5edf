"""Scores the covariance of `laser/pose`: by relations, with their own error, or by the truth."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.coverage import coverage
from tracking_nodes.benchmarks.laser.metrics import NEAR, Relations, relation_ends
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.laser_slam.planar import Planar, from_matrices, to_matrices, wrapped
from tracking_nodes.core.laser_slam.result import (
    FLOOR_BLOCK,
    CovarianceParts,
    LaserEstimate,
    pose_errors,
)
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import PoseEstimate

_SOON = 10 * SECOND
"""A relation whose scans are further apart is a revisit."""
_UNITS = np.outer([1, 1, 10], [1, 1, 10])
"""Makes radians comparable to metres, as at the walls of a large room."""


class PoseCoverage(NamedTuple):
    """The shares of relations within the 95% bound, in x, y and yaw together."""

    nearby: float | None
    revisits: float | None
    independent: float | None
    """Of the revisits, if the two poses' errors were independent. This test is the easier one."""


class SentPose(NamedTuple):
    stamp: int
    map_from_base: Planar
    errors: CovarianceParts


class SentPoses(list[SentPose]):
    """Those that relations may refer to, as they were published."""

    def __init__(self, relations: Relations) -> None:
        slots = relations.stamps.reshape(-1, 1) // NEAR + (-1, 0, 1)
        self._slots = set(slots.ravel().tolist())

    def watch(self, step: Step[LaserEstimate]) -> None:
        tracked, fix = step.result.tracked, step.result.fix
        if fix and tracked.stamp // NEAR in self._slots:
            self.append(SentPose(tracked.stamp, fix.map_from_base, pose_errors(tracked, fix)))


def pose_coverage(sent: Sequence[SentPose], relations: Relations) -> PoseCoverage | None:
    """What two poses' errors share cancels in their relation, so it is left out of the bound.

    Of the drift, only its change counts: growth is new error, and where it has shrunk, a
    correction of that size has moved the pose.
    """
    if not sent:
        return None
    sent = sorted(sent, key=lambda one: one.stamp)
    ends, known = relation_ends(np.array([one.stamp for one in sent]), relations)
    first, second = to_matrices(np.array([one.map_from_base for one in sent]))[ends.T]
    expected = first @ relations.first_from_second[known]
    errors = _misses(second, expected)
    swing = np.tile(np.eye(3), (len(errors), 1, 1))
    swing[:, :2, 2] = (expected - first)[:, 1::-1, 3] * (-1, 1)
    parts = np.array([one.errors for one in sent]).swapaxes(0, 1)
    before = _turned(parts[:, ends[:, 0]], swing @ first[:, :3, :3])
    after = _turned(parts[:, ends[:, 1]], second[:, :3, :3])
    passing, nearby, drift = before + after
    change = _magnitude((after[2] - before[2]) * _UNITS) / _UNITS
    soon = np.ptp(relations.stamps[known], axis=1) < _SOON
    least = passing + own_covariance(relations)
    return PoseCoverage(
        coverage(errors[soon], (least + change)[soon]),
        coverage(errors[~soon], (least + nearby + change)[~soon]),
        coverage(errors[~soon], (least + nearby + drift)[~soon]),
    )


def true_coverage(sent: Sequence[PoseEstimate], truth: Array) -> tuple[float | None, float]:
    """The share within the bound, and the position's RMS sigma over its RMS error.

    `truth` is (n, 3), and is tied to the first pose alone.
    """
    poses, true = np.array([one.pose.matrix for one in sent]), to_matrices(truth)
    errors = _misses(poses, poses[0] @ matrices.inverse(true[0]) @ true)
    stated = np.array([one.covariance[FLOOR_BLOCK] for one in sent])
    variance = stated[:, :2, :2].trace(axis1=1, axis2=2).sum()
    return coverage(errors, stated), float(np.sqrt(variance / np.sum(errors[:, :2] ** 2)))


def _misses(poses: Array, expected: Array) -> Array:
    misses = from_matrices(poses) - from_matrices(expected)
    misses[:, 2] = wrapped(misses[:, 2])
    return misses


def _turned(covariances: Array, jacobians: Array) -> Array:
    return jacobians @ covariances @ jacobians.swapaxes(1, 2)


def _magnitude(symmetric: Array) -> Array:
    """With each eigenvalue made positive."""
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * np.abs(values)[:, None] @ vectors.swapaxes(1, 2)


def own_covariance(relations: Relations) -> Array:
    """Of one relation, from how far triangles of relations are from closing. Zero without any."""
    steps: dict[int, dict[int, Array]] = defaultdict(dict)
    for (one, other), step in zip(relations.stamps.tolist(), relations[1], strict=True):
        steps[min(one, other)][max(one, other)] = step if one < other else matrices.inverse(step)
    gaps = [
        to_second @ to_third @ matrices.inverse(onward[third])
        for onward in steps.values()
        for second, to_second in onward.items()
        for third, to_third in steps.get(second, {}).items()
        if third in onward
    ]
    if not gaps:
        return np.zeros((3, 3))
    x, y, yaw = np.mean(from_matrices(np.array(gaps)) ** 2, axis=0) / 3
    return np.diag([(x + y) / 2, (x + y) / 2, yaw])
