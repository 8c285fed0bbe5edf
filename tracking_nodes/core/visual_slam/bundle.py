"""Bundle adjustment: Levenberg-Marquardt on the Schur complement, local and global alike.

A landmark is solved for as a direction and a nearness (inverse depth) from the first view that
sees it, which stays well behaved however far away it is. A depth reading is a third coordinate
of a sighting, also as a nearness, where the noise of stereo and of depth cameras is about even.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry import matrices

_PIXEL_NOISE = 0.5
_DENSE = 40
"""Up to so many free views, a dense solve is the faster."""


class Flaws(NamedTuple):
    """Six unknowns that all sightings share, and that are solved for like one more view."""

    effects: Array
    """(sightings, 3, 6): what a unit of each adds to a reading."""
    sizes: Array
    information: Array
    """How firmly each is believed to have that size."""
    start: Array | None = None


class Bonds(NamedTuple):
    """What else is known of pairs of views that share landmarks, as normal equations.

    They are for a small motion of the second view in the frame of the first, from where it starts.
    """

    first: Array
    second: Array
    information: Array
    pulls: Array


class Problem(NamedTuple):
    world_from_views: Array
    free: Array
    cameras: Array
    """For each view: fx, fy, cx, cy, and the noise of its nearness readings."""
    points: Array
    views: Array
    """For each sighting. Every point has at least one."""
    landmarks: Array
    readings: Array
    """For each sighting: column, row, and nearness or NaN."""
    flaws: Flaws | None = None
    bonds: Bonds | None = None


class Adjusted(NamedTuple):
    world_from_views: Array
    points: Array
    spreads: Array
    """As in `pose_solver.Sightings`."""
    errors: Array
    """For each sighting, in pixels."""
    flaws: Array
    """Their sizes."""


class _State(NamedTuple):
    views_from_world: Array
    landmarks: Array
    flaws: Array
    readings: Array
    """Less the flaws."""


def adjust(problem: Problem, widths: tuple[float, ...]) -> Adjusted:
    """One step for each of `widths`, the width in pixels of the Cauchy loss."""
    solver = _Solver(problem)
    state, damping = solver.start, 1e-6
    for width in widths:
        cost = solver.cost(state, width)
        for _ in range(4):
            trial = solver.step(state, width, damping)
            if solver.cost(trial, width) <= cost:
                state, damping = trial, max(damping / 10, 1e-9)
                break
            damping = max(100 * damping, 1e-4)
    solver.cost(state, widths[-1])
    return _at_its_scale(problem, solver.result(state))


def _at_its_scale(problem: Problem, adjusted: Adjusted) -> Adjusted:
    """One fixed view and no depth leave the scale free, and new points' guesses would drag it."""
    fixed = np.unique(problem.views[~problem.free[problem.views]])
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
    return Adjusted(poses, points, factor * adjusted.spreads, adjusted.errors, adjusted.flaws)


class _Solver:
    def __init__(self, problem: Problem) -> None:
        self._order = order = np.lexsort((problem.views, problem.landmarks))
        views = problem.views[order].astype(np.int64)
        starts = np.searchsorted(problem.landmarks[order], np.arange(len(problem.points) + 1))
        self._origins = np.ascontiguousarray(problem.world_from_views[views[starts[:-1]]])
        seen = matrices.apply(matrices.inverse(self._origins), problem.points)
        landmarks = np.column_stack([seen[:, :2], np.ones(len(seen))])
        landmarks /= np.maximum(seen[:, 2:], 1e-6)
        self._usual = float(np.median(landmarks[:, 2]))
        self._free = np.flatnonzero(problem.free)
        self._places = np.where(problem.free, np.cumsum(problem.free) - 1, -1).astype(np.int64)
        self._layout = (self._origins, np.ascontiguousarray(problem.cameras, float), starts, views)
        self._slots = _number_blocks(starts, self._places[views], len(self._free))
        self._pairs = np.nonzero(self._slots >= 0)
        flaws = problem.flaws or Flaws(np.zeros((len(views), 3, 6)), np.zeros(6), np.ones(6))
        self._flaws = flaws._replace(effects=flaws.effects[order])
        self._readings = problem.readings[order].astype(float)
        self._errors = np.zeros(len(views))
        # Between a landmark and each view that sees it; then, last, between it and the flaws.
        self._couplings = np.zeros((len(views) + len(seen), 6, 3))
        self._inverses, self._pulls = np.zeros((len(seen), 3, 3)), np.zeros((len(seen), 3))
        sizes = flaws.sizes if flaws.start is None else flaws.start
        self.start = self._state(matrices.inverse(problem.world_from_views), landmarks, sizes)
        self._bonds = problem.bonds

    def cost(self, state: _State, width: float) -> float:
        poses, landmarks, flaws, readings = state
        losses = _losses(poses, landmarks, *self._layout, readings, width, self._errors)
        prior = self._flaws.information @ (flaws - self._flaws.sizes) ** 2
        if bonds := self._bonds:
            moved = self._strains(bonds, poses)[1]
            prior += np.einsum("ni,nij,nj", moved, bonds.information, moved)
            prior -= 2 * np.sum(moved * bonds.pulls)
        return losses * (width / _PIXEL_NOISE) ** 2 + prior

    def step(self, state: _State, width: float, damping: float) -> _State:
        poses, landmarks, flaws, readings = state
        blocks = np.zeros((self._slots.max() + 1, 6, 6))
        pull = np.zeros((len(self._free) + 1, 6))
        blocks[self._slots[-1, -1]] = np.diag(self._flaws.information)
        pull[-1] = self._flaws.information * (self._flaws.sizes - flaws)
        data = (*self._layout, readings, self._flaws.effects)
        parts = (self._places, self._couplings, self._inverses, self._pulls)
        settings = (width, damping, self._usual)
        _reduce(poses, landmarks, *data, *parts, *settings, self._slots, blocks, pull)
        if self._bonds:
            self._add_bonds(self._bonds, poses, blocks, pull)
        motions = self._solve(blocks[self._slots[self._pairs]], pull)
        landmarks, poses = landmarks.copy(), poses.copy()
        _move_points(landmarks, motions, *self._layout[2:], *parts)
        landmarks[:, 2] = np.maximum(landmarks[:, 2], 1e-3 * self._usual)
        for view, motion in zip(self._free, motions[:-1], strict=True):
            poses[view] = matrices.from_vector(motion) @ poses[view]
        return self._state(poses, landmarks, flaws + motions[-1])

    def result(self, state: _State) -> Adjusted:
        nearness = state.landmarks[:, 2:]
        seen = np.column_stack([state.landmarks[:, :2], np.ones(len(nearness))]) / nearness
        doubt = self._inverses[:, 2] / np.sqrt(self._inverses[:, 2, 2:])
        along = (doubt * (1, 1, 0) - seen * doubt[:, 2:]) / nearness
        spreads = np.einsum("nij,nj->ni", self._origins[:, :3, :3], along)
        errors = np.empty_like(self._errors)
        errors[self._order] = self._errors
        poses, points = matrices.inverse(state[0]), matrices.apply(self._origins, seen)
        return Adjusted(poses, points, spreads, errors, state.flaws)

    def _strains(self, bonds: Bonds, poses: Array) -> tuple[Array, Array]:
        """For each bond `first_from_second`, and how that has moved since the start."""
        now, before = (
            one[bonds.first] @ matrices.inverse(one[bonds.second]) for one in (poses, self.start[0])
        )
        moved = now @ matrices.inverse(before)
        turns = Rotation.from_matrix(moved[:, :3, :3]).as_rotvec()
        return now, np.column_stack([moved[:, :3, 3], turns])

    def _add_bonds(self, bonds: Bonds, poses: Array, blocks: Array, pull: Array) -> None:
        between, moved = self._strains(bonds, poses)
        left = bonds.pulls - np.einsum("nij,nj->ni", bonds.information, moved)
        ends = [
            (self._places[bonds.first], np.broadcast_to(np.eye(6), bonds.information.shape)),
            (self._places[bonds.second], -matrices.adjoint(between)),
        ]
        for rows, by_row in ends:
            np.add.at(pull, rows[rows >= 0], np.einsum("nij,ni->nj", by_row, left)[rows >= 0])
            for columns, by_column in ends:
                stored = (rows >= columns) & (columns >= 0)
                products = by_row.transpose(0, 2, 1) @ bonds.information @ by_column
                np.add.at(blocks, self._slots[rows, columns][stored], products[stored])

    def _state(self, poses: Array, landmarks: Array, flaws: Array) -> _State:
        added = self._flaws.effects.reshape(-1, 6) @ flaws
        return _State(poses, landmarks, flaws, self._readings - added.reshape(-1, 3))

    def _solve(self, blocks: Array, pull: Array) -> Array:
        """`blocks` are those on and below the diagonal."""
        count, (rows, columns) = len(pull), self._pairs
        blocks[rows == columns] = blocks[rows == columns] / 2 + 1e-4 * np.eye(6)
        if count <= _DENSE:
            grid = np.zeros((count, 6, count, 6))
            grid[rows, :, columns] = blocks
            half = grid.reshape(6 * count, -1)
            factors = scipy.linalg.lu_factor(half + half.T, check_finite=False)
            return scipy.linalg.lu_solve(factors, pull.ravel(), check_finite=False).reshape(-1, 6)
        starts = np.searchsorted(rows, np.arange(count + 1))
        lower = scipy.sparse.bsr_matrix((blocks, columns, starts), shape=(6 * count, 6 * count))
        factors = scipy.sparse.linalg.splu(
            (lower + lower.T).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )
        return factors.solve(pull.ravel()).reshape(-1, 6)


@kernel
def _number_blocks(starts: Array, places: Array, count: int) -> Array:
    """An index for each pair of free views that share a landmark, and -1 for the others.

    The flaws count as a last view, which sees every landmark.
    """
    slots = np.empty((count + 1, count + 1), np.int32)
    slots[:] = -1
    for place in range(count + 1):
        slots[place, place] = place
    for place in range(count):
        slots[count, place] = count + 1 + place
    used = 2 * count + 1
    for point in range(len(starts) - 1):
        for one in range(starts[point], starts[point + 1]):
            for other in range(starts[point], one):
                row, column = places[one], places[other]
                if row >= 0 and column >= 0 and slots[row, column] < 0:
                    slots[row, column] = used
                    used += 1
    return slots


@kernel
def _relate(poses: Array, view: int, origins: Array, point: int, relative: Array) -> None:
    for row in range(3):
        for column in range(4):
            total = 0.0
            for inner in range(4):
                total += poses[view, row, inner] * origins[point, inner, column]
            relative[row, column] = total


@kernel
def _see(m: Array, a: float, b: float, nearness: float) -> tuple[float, float, float]:
    """A landmark in a view: x / z, y / z, and the ratio of its depths in its origin and here."""
    ratio = 1 / max(m[2, 0] * a + m[2, 1] * b + m[2, 2] + m[2, 3] * nearness, 1e-6)
    x = (m[0, 0] * a + m[0, 1] * b + m[0, 2] + m[0, 3] * nearness) * ratio
    y = (m[1, 0] * a + m[1, 1] * b + m[1, 2] + m[1, 3] * nearness) * ratio
    return x, y, ratio


@kernel
def _losses(
    poses: Array,
    state: Array,
    origins: Array,
    cameras: Array,
    starts: Array,
    views: Array,
    readings: Array,
    width: float,
    errors: Array,
) -> float:
    total, relative = 0.0, np.empty((3, 4))
    for point in range(len(state)):
        for one in range(starts[point], starts[point + 1]):
            view = views[one]
            _relate(poses, view, origins, point, relative)
            x, y, ratio = _see(relative, state[point, 0], state[point, 1], state[point, 2])
            du = readings[one, 0] - cameras[view, 0] * x - cameras[view, 2]
            dv = readings[one, 1] - cameras[view, 1] * y - cameras[view, 3]
            errors[one] = math.sqrt(du * du + dv * dv)
            loss = 1 + (errors[one] / width) ** 2
            if not math.isnan(readings[one, 2]):
                off = (readings[one, 2] - state[point, 2] * ratio) * _PIXEL_NOISE / cameras[view, 4]
                loss *= 1 + (off / width) ** 2
            total += math.log(loss)
    return total


@kernel
def _reduce(
    poses: Array,
    state: Array,
    origins: Array,
    cameras: Array,
    starts: Array,
    views: Array,
    readings: Array,
    effects: Array,
    places: Array,
    couplings: Array,
    inverses: Array,
    pulls: Array,
    width: float,
    damping: float,
    usual: float,
    slots: Array,
    blocks: Array,
    pull: Array,
) -> None:
    """Fills `blocks` and `pull` with the views' normal equations, the landmarks eliminated."""
    m, own, product = np.empty((3, 4)), np.empty((3, 3)), np.empty((6, 3))
    # A row for each reading: by the view's motion, by the landmark, the residual, by the flaws.
    rows = np.empty((3, 16))
    last = len(pull) - 1
    for point in range(len(state)):
        shared = len(views) + point
        couplings[shared] = 0
        own[:] = 0
        pulls[point] = 0
        for one in range(starts[point], starts[point + 1]):
            view = views[one]
            _relate(poses, view, origins, point, m)
            x, y, ratio = _see(m, state[point, 0], state[point, 1], state[point, 2])
            near = state[point, 2] * ratio
            rows[0, 0], rows[0, 1], rows[0, 2] = near, 0.0, -x * near
            rows[0, 3], rows[0, 4], rows[0, 5] = -x * y, 1 + x * x, -y
            rows[1, 0], rows[1, 1], rows[1, 2] = 0.0, near, -y * near
            rows[1, 3], rows[1, 4], rows[1, 5] = -1 - y * y, x * y, x
            rows[2, 0], rows[2, 1], rows[2, 2] = 0.0, 0.0, -near * near
            rows[2, 3], rows[2, 4], rows[2, 5] = -near * y, near * x, 0.0
            for axis in range(3):
                column = axis + axis // 2
                rows[0, 6 + axis] = ratio * (m[0, column] - x * m[2, column])
                rows[1, 6 + axis] = ratio * (m[1, column] - y * m[2, column])
                rows[2, 6 + axis] = -ratio * near * m[2, column]
            rows[2, 8] += ratio
            fx, fy = cameras[view, 0], cameras[view, 1]
            du = readings[one, 0] - fx * x - cameras[view, 2]
            dv = readings[one, 1] - fy * y - cameras[view, 3]
            rows[0, 9], rows[1, 9], rows[2, 9] = du / fx, dv / fy, 0.0
            weight = 1 / (_PIXEL_NOISE * math.sqrt(1 + (du * du + dv * dv) / width**2))
            depth_weight = 0.0
            if not math.isnan(readings[one, 2]):
                rows[2, 9] = readings[one, 2] - near
                off = rows[2, 9] * _PIXEL_NOISE / cameras[view, 4]
                depth_weight = 1 / (cameras[view, 4] * math.sqrt(1 + (off / width) ** 2))
            for i in range(6):
                rows[0, 10 + i], rows[1, 10 + i] = effects[one, 0, i] / fx, effects[one, 1, i] / fy
                rows[2, 10 + i] = effects[one, 2, i]
            for column in range(16):
                rows[0, column] *= fx * weight
                rows[1, column] *= fy * weight
                rows[2, column] *= depth_weight

            for i in range(3):
                pulls[point, i] += _dot(rows, 6 + i, 9)
                for j in range(3):
                    own[i, j] += _dot(rows, 6 + i, 6 + j)
            for i in range(6):
                pull[last, i] += _dot(rows, 10 + i, 9)
                for j in range(6):
                    blocks[last, i, j] += _dot(rows, 10 + i, 10 + j)
                for j in range(3):
                    couplings[shared, i, j] += _dot(rows, 10 + i, 6 + j)
            place = places[view]
            if place >= 0:
                for i in range(6):
                    pull[place, i] += _dot(rows, i, 9)
                    blocks[place, i, i] += damping * _dot(rows, i, i)
                    for j in range(6):
                        blocks[place, i, j] += _dot(rows, i, j)
                        blocks[last + 1 + place, i, j] += _dot(rows, 10 + i, j)
                    for j in range(3):
                        couplings[one, i, j] = _dot(rows, i, 6 + j)

        # What no sighting fixes stays put, in doubt by about the scene's usual nearness.
        own[2, 2] += 1 / usual**2
        for i in range(3):
            own[i, i] = own[i, i] * (1 + damping) + 1e-3
        for i in range(3):
            for j in range(3):
                a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                m[i, j] = own[a, c] * own[b, d] - own[a, d] * own[b, c]
        scale = 1 / (own[0, 0] * m[0, 0] + own[0, 1] * m[0, 1] + own[0, 2] * m[0, 2])
        for i in range(3):
            for j in range(3):
                inverses[point, i, j] = m[i, j] * scale

        end = starts[point + 1]
        for one in range(starts[point], end + 1):
            place, first = (places[views[one]], one) if one < end else (last, shared)
            if place < 0:
                continue
            for i in range(6):
                for j in range(3):
                    product[i, j] = scale * (
                        couplings[first, i, 0] * m[0, j]
                        + couplings[first, i, 1] * m[1, j]
                        + couplings[first, i, 2] * m[2, j]
                    )
                    pull[place, i] -= product[i, j] * pulls[point, j]
            for other in range(starts[point], one + 1):
                beside, second = (places[views[other]], other) if other < end else (last, shared)
                if beside >= 0:
                    slot = slots[place, beside]
                    for i in range(6):
                        for j in range(6):
                            blocks[slot, i, j] -= (
                                product[i, 0] * couplings[second, j, 0]
                                + product[i, 1] * couplings[second, j, 1]
                                + product[i, 2] * couplings[second, j, 2]
                            )


@kernel
def _dot(rows: Array, a: int, b: int) -> float:
    return rows[0, a] * rows[0, b] + rows[1, a] * rows[1, b] + rows[2, a] * rows[2, b]


@kernel
def _move_points(
    state: Array,
    motions: Array,
    starts: Array,
    views: Array,
    places: Array,
    couplings: Array,
    inverses: Array,
    pulls: Array,
) -> None:
    for point in range(len(state)):
        for j in range(3):
            left = pulls[point, j]
            for i in range(6):
                left -= couplings[len(views) + point, i, j] * motions[-1, i]
            for one in range(starts[point], starts[point + 1]):
                place = places[views[one]]
                if place >= 0:
                    for i in range(6):
                        left -= couplings[one, i, j] * motions[place, i]
            for i in range(3):
                state[point, i] += inverses[point, i, j] * left
