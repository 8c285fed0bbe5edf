"""Scores the covariance of `laser/pose` by relations, allowing for their own error."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.coverage import coverage
from tracking_nodes.benchmarks.laser.metrics import Relations, relation_ends
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.laser_slam.planar import from_matrices, wrapped
from tracking_nodes.core.laser_slam.result import ON_FLOOR
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import PoseEstimate

_SOON = 10 * SECOND
"""A relation whose scans are further apart is a revisit."""


class PoseCoverage(NamedTuple):
    """The shares of relations within the 95% bound, in x, y and yaw together."""

    nearby: float | None
    revisits: float | None
    """While mapping, these include the drift that the covariance is not meant to cover."""


def pose_coverage(sent: Sequence[PoseEstimate], relations: Relations) -> PoseCoverage | None:
    """The errors of a relation's two poses are taken to be independent."""
    if not sent:
        return None
    ends, known = relation_ends(np.array([one.stamp for one in sent]), relations)
    first, second = np.array([one.pose.matrix for one in sent])[ends.T]
    expected = first @ relations.first_from_second[known]
    errors = from_matrices(second) - from_matrices(expected)
    errors[:, 2] = wrapped(errors[:, 2])
    before, after = np.array([one.covariance[np.ix_(ON_FLOOR, ON_FLOOR)] for one in sent])[ends.T]
    swing = np.tile(np.eye(3), (len(errors), 1, 1))
    swing[:, :2, 2] = (expected - first)[:, 1::-1, 3] * (-1, 1)
    stated = after + swing @ before @ swing.transpose(0, 2, 1) + own_covariance(relations)
    soon = np.ptp(relations.stamps[known], axis=1) < _SOON
    return PoseCoverage(*(coverage(errors[part], stated[part]) for part in (soon, ~soon)))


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
