"""Bundle adjustment: Levenberg-Marquardt on the Schur complement, local and global alike.

A landmark is solved for as a direction and an inverse depth from the first view that
sees it, which stays well behaved however far away it is. A depth reading is a third coordinate
of an observation, also as an inverse depth, in which a sensor's noise is about even.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array, median
from tracking_nodes.core.estimation import bundle_kernels as kernels
from tracking_nodes.core.estimation.bundle_landmarks import (
    from_points,
    move_points,
    number_blocks,
    to_points,
)
from tracking_nodes.core.estimation.pose_kernels import move_poses
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lanes import DOUBLES

_DENSE = 40
"""Up to so many free views, a dense solve is the faster."""


class Biases(NamedTuple):
    """Six unknowns that all observations share, and that are solved for like one more view."""

    effects: Array
    """(observations, 3, 6): what a unit of each adds to a reading."""
    sizes: Array
    information: Array
    """How firmly each is believed to have that size."""
    start: Array | None = None


class PoseFactors(NamedTuple):
    """What else is known of pairs of views that share landmarks, as normal equations.

    They are for a small motion of the second view in the frame of the first, from where it starts.
    """

    first: Array
    second: Array
    information: Array
    pulls: Array


class PosePrior(NamedTuple):
    """What else is known of some views together, as normal equations, for a local adjustment.

    They are for a small motion of each view in its own frame, from where it starts.
    """

    views: Array
    information: Array
    pull: Array


class Problem(NamedTuple):
    world_from_views: Array
    free: Array
    cameras: Array
    """For each view: fx, fy, cx, cy, and the noise of its inverse depth readings."""
    points: Array
    views: Array
    """For each observation. Every point has at least one."""
    landmarks: Array
    readings: Array
    """For each observation: column, row, and inverse depth or NaN."""
    biases: Biases | None = None
    factors: PoseFactors | None = None
    prior: PosePrior | None = None


class Adjusted(NamedTuple):
    world_from_views: Array
    points: Array
    spreads: Array
    """As in `pnp.Observations`."""
    errors: Array
    """For each observation, in pixels."""
    biases: Array
    """Their sizes."""


class _State(NamedTuple):
    views_from_world: Array
    landmarks: Array
    biases: Array
    readings: Array
    """Less the biases."""


def adjust(problem: Problem, widths: tuple[float, ...]) -> Adjusted:
    """One step for each of `widths`, the width in pixels of the Cauchy loss."""
    solver = _Solver(problem)
    state, damping, cost = solver.start, 1e-6, 0.0
    costed = None  # The width at which the solver's last cost was that of `state`.
    for width in widths:
        cost = solver.cost(state, width) if width != costed else cost
        for _ in range(4):
            trial = solver.step(state, width, damping)
            if (lower := solver.cost(trial, width)) <= cost:
                state, damping, cost, costed = trial, max(damping / 10, 1e-9), lower, width
                break
            damping, costed = max(100 * damping, 1e-4), None
    if costed is None:
        # For the errors that it leaves behind.
        solver.cost(state, widths[-1])
    return _at_its_scale(problem, solver.result(state))


def _at_its_scale(problem: Problem, adjusted: Adjusted) -> Adjusted:
    """One fixed view and no depth leave the scale free, and new points' guesses would drag it."""
    seeing = np.bincount(problem.views, minlength=len(problem.free)) > 0
    fixed = np.flatnonzero(seeing & ~problem.free)
    if len(fixed) != 1 or np.isfinite(problem.readings[:, 2]).any():
        return adjusted
    origin, counts = problem.world_from_views[fixed[0], :3, 3], np.bincount(problem.landmarks)
    old = counts >= min(3, counts.max())
    before, after = (
        np.linalg.norm(one.points[old] - origin, axis=1) for one in (problem, adjusted)
    )
    factor, poses = np.median(before / after), adjusted.world_from_views.copy()
    poses[problem.free, :3, 3] = origin + factor * (poses[problem.free, :3, 3] - origin)
    points = origin + factor * (adjusted.points - origin)
    return Adjusted(poses, points, factor * adjusted.spreads, adjusted.errors, adjusted.biases)


class _Solver:
    def __init__(self, problem: Problem) -> None:
        poses = np.ascontiguousarray(problem.world_from_views, float)
        self._order = order = np.argsort(
            problem.landmarks * len(poses) + problem.views, kind="stable"
        )
        views = problem.views[order].astype(np.int64)
        starts = np.append(0, np.bincount(problem.landmarks).cumsum())
        self._anchoring = poses, starts, views
        landmarks = from_points(np.ascontiguousarray(problem.points, float), *self._anchoring)
        self._usual = median(landmarks[:, 2])
        self._free = np.flatnonzero(problem.free)
        self._places = np.where(problem.free, np.cumsum(problem.free) - 1, -1).astype(np.int64)
        self._layout = (poses, np.ascontiguousarray(problem.cameras, float), starts, views)
        self._slots = number_blocks(starts, self._places[views], len(self._free))
        self._pairs = np.nonzero(self._slots >= 0)
        biases = problem.biases or Biases(np.zeros((len(views), 3, 6)), np.zeros(6), np.ones(6))
        # With a spare entry at the end, which the kernel's last load runs into.
        effects = np.empty((len(order) + 1, 3, 6), np.float32)
        np.asarray(biases.effects, np.float32).take(order, 0, effects[:-1], "clip")
        effects[-1] = 0
        self._biases = biases._replace(effects=effects)
        self._readings = np.asarray(problem.readings, float).take(order, axis=0)
        self._errors, self._variances = np.zeros(len(views)), np.zeros((len(landmarks), 3))
        self._gains = np.empty((len(views) + len(landmarks), 3, DOUBLES), np.float32)
        sizes = biases.sizes if biases.start is None else biases.start
        self.start = self._state(matrices.inverse(poses), landmarks, sizes)
        self._factors, self._prior = problem.factors, problem.prior

    def cost(self, state: _State, width: float) -> float:
        poses, landmarks, biases, readings = state
        losses = kernels.losses(poses, landmarks, *self._layout, readings, width, self._errors)
        prior = self._biases.information @ (biases - self._biases.sizes) ** 2
        if factors := self._factors:
            moved = self._strains(factors, poses)[1]
            prior += np.einsum("ni,nij,nj", moved, factors.information, moved)
            prior -= 2 * np.sum(moved * factors.pulls)
        if known := self._prior:
            moved = self._moved(known, poses)
            prior += moved @ (known.information @ moved - 2 * known.pull)
        return losses * (width / kernels.PIXEL_NOISE) ** 2 + prior

    def step(self, state: _State, width: float, damping: float) -> _State:
        poses, landmarks, biases, readings = state
        system = np.zeros((len(self._pairs[0]), 6, DOUBLES))
        data = (*self._layout, readings, self._biases.effects, self._places)
        settings = (float(width), damping, self._usual, self._slots)
        kernels.reduce(poses, landmarks, *data, self._gains, self._variances, *settings, system)
        blocks, pull = system[..., :6], system[: len(self._slots), :, kernels.PULL]
        blocks[self._slots[-1, -1]] += np.diag(self._biases.information)
        pull[-1] += self._biases.information * (self._biases.sizes - biases)
        if self._factors:
            self._add_factors(self._factors, poses, blocks, pull)
        motions = self._solve(blocks[self._slots[self._pairs]], pull, poses)
        landmarks, poses = landmarks.copy(), poses.copy()
        move_points(landmarks, motions, *self._layout[2:], self._places, self._gains)
        landmarks[:, 2] = np.maximum(landmarks[:, 2], 1e-3 * self._usual)
        move_poses(poses, self._free, motions)
        return self._state(poses, landmarks, biases + motions[-1])

    def result(self, state: _State) -> Adjusted:
        points, spreads = to_points(state.landmarks, self._variances, *self._anchoring)
        errors = np.empty_like(self._errors)
        errors[self._order] = self._errors
        poses = matrices.inverse(state.views_from_world)
        return Adjusted(poses, points, spreads, errors, state.biases)

    def _strains(self, factors: PoseFactors, poses: Array) -> tuple[Array, Array]:
        """For each pose factor `first_from_second`, and how that has moved since the start."""
        now, before = (
            one[factors.first] @ matrices.inverse(one[factors.second])
            for one in (poses, self.start[0])
        )
        moved = now @ matrices.inverse(before)
        turns = Rotation.from_matrix(moved[:, :3, :3]).as_rotvec()
        return now, np.column_stack([moved[:, :3, 3], turns])

    def _add_factors(self, factors: PoseFactors, poses: Array, blocks: Array, pull: Array) -> None:
        between, moved = self._strains(factors, poses)
        left = factors.pulls - np.einsum("nij,nj->ni", factors.information, moved)
        ends = [
            (self._places[factors.first], np.broadcast_to(np.eye(6), factors.information.shape)),
            (self._places[factors.second], -matrices.adjoint(between)),
        ]
        for rows, by_row in ends:
            np.add.at(pull, rows[rows >= 0], np.einsum("nij,ni->nj", by_row, left)[rows >= 0])
            for columns, by_column in ends:
                stored = (rows >= columns) & (columns >= 0)
                products = by_row.transpose(0, 2, 1) @ factors.information @ by_column
                np.add.at(blocks, self._slots[rows, columns][stored], products[stored])

    def _moved(self, prior: PosePrior, poses: Array) -> Array:
        moved = self.start[0][prior.views] @ matrices.inverse(poses[prior.views])
        turns = Rotation.from_matrix(moved[:, :3, :3]).as_rotvec()
        return np.column_stack([moved[:, :3, 3], turns]).ravel()

    def _add_prior(self, prior: PosePrior, poses: Array, normal: Array, pull: Array) -> None:
        """The solver moves the world in a view's frame, which is the opposite of its motion."""
        places = (6 * self._places[prior.views, None] + np.arange(6)).ravel()
        free = places >= 0
        normal[np.ix_(places[free], places[free])] += prior.information[np.ix_(free, free)]
        pull[places[free]] += (prior.information @ self._moved(prior, poses) - prior.pull)[free]

    def _state(self, poses: Array, landmarks: Array, biases: Array) -> _State:
        added = self._biases.effects[:-1].reshape(-1, 6) @ biases.astype(np.float32)
        return _State(poses, landmarks, biases, self._readings - added.reshape(-1, 3))

    def _solve(self, blocks: Array, pull: Array, poses: Array) -> Array:
        """`blocks` are those on and below the diagonal."""
        count, (rows, columns) = len(pull), self._pairs
        blocks[rows == columns] = blocks[rows == columns] / 2 + 1e-4 * np.eye(6)
        if count <= _DENSE or self._prior:
            grid = np.zeros((count, 6, count, 6))
            grid[rows, :, columns] = blocks
            half = grid.reshape(6 * count, -1)
            normal, pull = half + half.T, pull.flatten()
            if self._prior:
                self._add_prior(self._prior, poses, normal, pull)
            return scipy.linalg.lapack.dgesv(normal, pull)[2].reshape(-1, 6)
        starts = np.searchsorted(rows, np.arange(count + 1))
        lower = scipy.sparse.bsr_matrix((blocks, columns, starts), shape=(6 * count, 6 * count))
        factors = scipy.sparse.linalg.splu(
            (lower + lower.T).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )
        return factors.solve(pull.ravel()).reshape(-1, 6)
