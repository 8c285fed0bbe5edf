"""A pose graph that closes true loops and drops wrong ones.

GTSAM holds the GIL, so this is one function of plain arrays, fit to run in another process.
"""

from typing import NamedTuple

import gtsam
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.estimation.graph_constraints import Constraints, similarity, split
from tracking_nodes.core.estimation.graph_initialization import place
from tracking_nodes.core.estimation.loop_outliers import plausible
from tracking_nodes.core.geometry.matrices import rigid, scaled

__all__ = ["Constraints", "Solution", "optimise"]

# Odometry with a larger sigma in rotation or log scale spans a tracking break.
_BREAK_SIGMA = 0.3
"""Radians or log scale. A constraint with a larger sigma marks a break in odometry."""
_MIN_SIGMA, _MAX_SIGMA = 1e-6, 1e6
"""Sigmas are clipped to these, so that no weight is infinite or zero."""
_MAX_OUTLIER_ROUNDS = 3
"""Times that the loops are tested again at the new solution. Each may cost a full solve."""


class Solution(NamedTuple):
    poses: Array
    scales: Array
    """Map units per unit of each node."""
    kept: Array
    """False for each loop that was dropped."""


def optimise(poses: Array, constraints: Constraints, fixed: Array, with_scale: bool) -> Solution:
    """`poses` (n, 4, 4) are the first guess. Fixed nodes keep theirs, and a scale of 1."""
    kept = np.ones(len(constraints.first), bool)
    if not len(kept):
        return Solution(poses.copy(), np.ones(len(poses)), kept)
    graph = _Graph(poses, constraints, fixed, with_scale)
    kept = plausible(graph.guess(kept), graph.constraints, fixed, kept, with_scale)
    frames = graph.solve(kept)
    for _ in range(_MAX_OUTLIER_ROUNDS):
        revised = plausible(frames, graph.constraints, fixed, kept, with_scale)
        if (revised == kept).all():
            break
        kept, frames = revised, graph.solve(revised)
    solved, scales = split(frames)
    solved[fixed] = poses[fixed]
    return Solution(solved, np.where(fixed | (not with_scale), 1.0, scales), kept)


class _Graph:
    """Solves for any subset of the loops, as similarities, independently of the other loops."""

    def __init__(
        self, poses: Array, constraints: Constraints, fixed: Array, with_scale: bool
    ) -> None:
        sigmas = np.clip(constraints.sigmas, _MIN_SIGMA, _MAX_SIGMA)
        numbers = poses, constraints.first_from_second, sigmas, constraints.log_scale
        if not all(np.isfinite(array).all() for array in numbers):
            raise DataError("The pose graph holds a value that is not finite. Reset the map.")
        self.constraints = constraints._replace(
            first_from_second=_orthonormal(constraints.first_from_second),
            sigmas=sigmas,
            log_scale=constraints.log_scale * with_scale,
        )
        self._fixed, self._with_scale = fixed, with_scale
        self._breaks = ~constraints.loop & (
            sigmas[:, 1 : 2 + with_scale].max(axis=1) > _BREAK_SIGMA
        )
        odometry = self.constraints.only(~constraints.loop & ~self._breaks)
        self._stretches = odometry.groups(len(poses))
        scales = self._drawn_scales(poses, odometry) if with_scale else np.ones(len(poses))
        self._given = similarity(_orthonormal(poses), scales)

    def guess(self, kept: Array) -> Array:
        return place(self._given, self._stretches, self.constraints.only(kept), self._fixed)

    def solve(self, kept: Array) -> Array:
        """Parts that hang only on a break are solved by themselves, and then follow it."""
        poses, scales = split(self.guess(kept))
        parts = self.constraints.only(kept & ~self._breaks).groups(len(poses))
        first, second = self.constraints.first, self.constraints.second
        inner = self.constraints.only(kept & (parts[first] == parts[second]) & (first != second))
        held = _anchors(parts, self._fixed)
        if self._with_scale:
            scales = _solve_scales(scales, inner, held)
        frames = similarity(_solve_poses(poses, scales, inner, held), scales)
        return place(frames, parts, self.constraints.only(self._breaks), self._fixed)

    def _drawn_scales(self, poses: Array, odometry: Constraints) -> Array:
        """The scales that odometry implies, with each free stretch at the size it is given in."""
        stretches = self._stretches
        scales = _solve_scales(np.ones(len(poses)), odometry, _anchors(stretches, self._fixed))
        drawn, measured = (
            np.bincount(stretches[odometry.first], np.linalg.norm(steps, axis=1), len(poses))
            for steps in (
                poses[odometry.second, :3, 3] - poses[odometry.first, :3, 3],
                odometry.first_from_second[:, :3, 3] * scales[odometry.first, None],
            )
        )
        known = np.minimum(drawn, measured) > 1e-6
        known[stretches[self._fixed]] = False
        return scales * np.divide(drawn, measured, out=np.ones(len(poses)), where=known)[stretches]


def _orthonormal(poses: Array) -> Array:
    """Rounding errors would grow with each solution that is fed back in."""
    return rigid(Rotation.from_matrix(poses[:, :3, :3].copy()).as_matrix(), poses[:, :3, 3])


def _anchors(groups: Array, fixed: Array) -> Array:
    """The fixed nodes, and the first node of each group that has none."""
    held = fixed.copy()
    labels, firsts = np.unique(groups, return_index=True)
    held[firsts[~np.isin(labels, groups[fixed])]] = True
    return held


def _solve_scales(scales: Array, constraints: Constraints, held: Array) -> Array:
    """Log scales form a linear graph of their own."""
    logs, weights = np.log(scales), 1 / constraints.sigmas[:, 2]
    if not held.all():
        nodes = sparse.identity(len(scales), format="csr")
        differences = nodes[constraints.second] - nodes[constraints.first]
        jacobian = sparse.diags(weights) @ differences[:, np.flatnonzero(~held)]
        errors = weights * (constraints.log_scale - differences @ logs)
        logs[~held] += spsolve((jacobian.T @ jacobian).tocsc(), jacobian.T @ errors)
    return np.exp(logs)


def _solve_poses(poses: Array, scales: Array, constraints: Constraints, held: Array) -> Array:
    graph, values = gtsam.NonlinearFactorGraph(), gtsam.Values()
    for node, pose in enumerate(poses):
        values.insert(node, gtsam.Pose3(pose))
    pinned = gtsam.noiseModel.Isotropic.Sigma(6, _MIN_SIGMA)
    for node in np.flatnonzero(held).tolist():
        graph.add(gtsam.PriorFactorPose3(node, values.atPose3(node), pinned))
    constraints = constraints.only(~(held[constraints.first] & held[constraints.second]))
    units = scales[constraints.first]
    whitening = np.zeros((len(units), 6, 6))
    whitening[:, :3, :3] = np.eye(3) / constraints.sigmas[:, 1, None, None]
    whitening[:, 3:, 3:] = constraints.easing() / (constraints.sigmas[:, 0] * units)[:, None, None]
    for first, second, measured, root in zip(
        constraints.first.tolist(),
        constraints.second.tolist(),
        scaled(constraints.first_from_second, units),
        whitening,
        strict=True,
    ):
        noise = gtsam.noiseModel.Gaussian.SqrtInformation(root, False)
        graph.add(gtsam.BetweenFactorPose3(first, second, gtsam.Pose3(measured), noise))
    result = gtsam.LevenbergMarquardtOptimizer(graph, values).optimize()
    return np.array([result.atPose3(node).matrix() for node in range(len(poses))])
