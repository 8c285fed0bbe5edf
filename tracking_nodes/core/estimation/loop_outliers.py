"""Finds wrong loops by how much each one raises the cost of the whole graph.

A loop's own residual says little: a stiff wrong loop bends a soft chain and ends up satisfied.
The rise is that residual normalised by its own covariance, as in a leave-one-out test.
It is taken from the linearised graph, so that no wrong loop has to be closed to be judged.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.graph_constraints import Constraints, adjoints, logarithm

# Odometry's errors are correlated, so it drifts several times further than its sigmas predict.
_ODOMETRY_SLACK, _LOOP_SLACK = 5.0, 2.0
"""Factors on the constraints' sigmas, in this test alone."""
_GATE = 25.0
"""Rise in chi-square that rejects a loop; 99.9% is 22.5 for 6 DoF and 24.3 for 7."""
_PROBES, _SHORTLIST = 32, 8
"""Random vectors that rank the loops, and loops then tested exactly. Both cost solves."""
# A weak prior on every node, which keeps unconnected parts from making the system singular.
_TETHER = 1e-4
"""The weight of a prior on each free unknown, which keeps the system of full rank."""


def plausible(
    frames: Array, constraints: Constraints, fixed: Array, kept: Array, with_scale: bool
) -> Array:
    """Revises `kept` at the similarities `frames`: takes back what fits, then drops the rest."""
    if not constraints.loop.any() or fixed.all():
        return kept
    size = 7 if with_scale else 6
    jacobian, errors = _linearise(frames, constraints, fixed, size)
    fit = _Fit(jacobian, errors, kept, size)
    pardoned = [i for i in np.flatnonzero(~kept).tolist() if fit.rise_by_adding(i) <= _GATE]
    kept = kept.copy()
    if pardoned:
        kept[pardoned] = True
        fit = _Fit(jacobian, errors, kept, size)
    while len(worst := fit.worst(np.flatnonzero(kept & constraints.loop))):
        kept[worst] = False
        fit = _Fit(jacobian, errors, kept, size)
    return kept


class _Fit:
    """The least-squares solution of the kept constraints. Each has `size` whitened rows."""

    def __init__(self, jacobian: sparse.csr_matrix, errors: Array, kept: Array, size: int) -> None:
        self._all, self._rows = jacobian, np.arange(len(kept) * size).reshape(-1, size)
        weights = np.ones(len(errors))
        weights[self._rows[~kept]] = 0
        self._kept = sparse.diags(weights) @ jacobian
        self._solve = splu(
            (self._kept.T @ self._kept).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        ).solve
        self._residuals = self._left_over(errors)[self._rows]

    def rise_by_adding(self, constraint: int) -> float:
        rows, residual = self._all[self._rows[constraint]].toarray(), self._residuals[constraint]
        spread = np.eye(len(rows)) + rows @ self._solve(rows.T)
        return float(residual @ np.linalg.solve(spread, residual))

    def worst(self, loops: Array) -> Array:
        """The loop whose removal lowers the cost most, if by more than the gate.

        Where loops flatly contradict each other and nothing else decides, all of them.
        """
        count, size = self._all.shape[0], self._rows.shape[1]
        if len(loops) > _SHORTLIST:
            # The residuals of random errors estimate every loop's redundancy in a few solves.
            noise = np.random.default_rng(0).normal(size=(count, _PROBES))
            rises = self._rises(loops, self._left_over(noise)[self._rows[loops]] / _PROBES**0.5)
            shortlist = np.argsort(-rises)[:_SHORTLIST]
            loops = loops[shortlist[rises[shortlist] > _GATE / 2]]
        if not len(loops):
            return loops
        units = np.zeros((count, len(loops) * size))
        units[self._rows[loops].ravel(), np.arange(units.shape[1])] = 1
        rises = self._rises(loops, self._left_over(units).T.reshape(len(loops), size, count))
        margin = _GATE if rises.max() > 4 * _GATE else 0.0
        return loops[(rises > _GATE) & (rises >= rises.max() - margin)]

    def _left_over(self, errors: Array) -> Array:
        return errors - self._all @ self._solve(self._kept.T @ errors)

    def _rises(self, loops: Array, share_roots: Array) -> Array:
        shares = share_roots @ share_roots.swapaxes(1, 2) + 1e-10 * np.eye(self._rows.shape[1])
        residuals = self._residuals[loops, :, None]
        return (residuals * np.linalg.solve(shares, residuals)).sum(axis=(1, 2))


def _linearise(
    frames: Array, constraints: Constraints, fixed: Array, size: int
) -> tuple[sparse.csr_matrix, Array]:
    """The whitened Jacobian by the free nodes, and the errors. The tethers' rows come last."""
    second_from_first = np.linalg.solve(frames[constraints.second], frames[constraints.first])
    errors = -logarithm(second_from_first @ constraints.similarities())[:, :size]
    sigmas = constraints.sigmas * np.where(constraints.loop, _LOOP_SLACK, _ODOMETRY_SLACK)[:, None]
    sigmas[:, 0] /= np.exp(constraints.log_scale)
    weights = np.eye(size) / np.repeat(sigmas, (3, 3, 1), axis=1)[:, :size, None]
    weights[:, :3, :3] = weights[:, :3, :3] @ constraints.easing()

    def by(nodes: Array, blocks: Array) -> sparse.csr_matrix:
        parts = weights @ blocks, nodes, np.arange(len(nodes) + 1)
        return sparse.bsr_matrix(parts, shape=(errors.size, len(frames) * size)).tocsr()

    carried = adjoints(second_from_first)[:, :size, :size]
    jacobian = by(constraints.second, np.eye(size)) - by(constraints.first, carried)
    free = np.flatnonzero(np.repeat(~fixed, size))
    jacobian = sparse.vstack([jacobian[:, free], _TETHER * sparse.identity(len(free))], "csr")
    return jacobian, np.pad((weights @ errors[:, :, None]).ravel(), (0, len(free)))
