"""Point-to-plane ICP of a sweep against a voxel map, with a prior and a test for degeneracy.

A correction has 15 terms along the map's axes: a shift, a turn about the sensor, the rates of both
during the sweep, and an angular acceleration. The last nine take out what deskewing has left.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.surfels import SurfelMap
from tracking_nodes.core.lidar.voxel_map import VoxelMap

_NOISE = 0.02
"""Metres, one sigma, of a point about a flat surface."""
_ANGULAR = 0.002
"""Radians by which a beam is off. It widens the robust kernel, so that far points stay in."""
_OUTLIER = 2.0
"""Sigmas of a residual at which the Geman-McClure weight has fallen to a quarter."""
_CORRELATED, _NEARBY = 40.0, 4.0
"""So many points within so many metres share their errors and count as one. Further off, fewer."""
_SHRINK, _MOST_ROUNDS = 0.5, 25
"""The robust kernel starts as wide as the prior, and narrows by this factor in each round."""
_SETTLED = 0.001
"""Metres by which a typical point still moves when ICP has converged."""
_STALE = 0.08
"""Metres that a point may move before its plane is looked up again."""
_FACING = 0.35
"""The least cosine between a point's motion and its normal. Noisy normals stay below it."""
_SUPPORT = 0.003
"""The share of the matched points that must face a direction, or else it is degenerate."""
_FEWEST = 4.0
"""And so many points at least."""
_FIRM = 0.015
"""If this share of the points faces every direction, the test is not repeated in later rounds."""
_WARY = 4.0
"""So many times more end a degeneracy. What alone stands before a blank wall is often a person."""
_MORE_OVERLAP, _FIRMER = 1.04, 1.7
"""Ratios of overlap, and of the product of the supports, that chance does not give."""
_NEAR, _WIDE = (0.1, 0.01), (0.6, 0.1)
"""Sigmas in metres and radians of a search's first start, and at most of the others."""
_BASIN, _SIGMAS = 1.8, 3.0
"""Metres between the starts of a search, which reach so many sigmas out."""


class Registration(NamedTuple):
    pose: Array
    """(4, 4) `map_from_sensor`."""
    correction: Array
    """(15,) from the guess."""
    hessian: Array
    """(12, 12): the points' information on the pose and rates. Degenerate directions have none."""
    degenerate: Array
    """(k, 6): orthonormal shifts and turns that the points do not show."""
    support: Array
    """(6,): for each principal direction, about how many points face it."""
    overlap: float
    """The share of the points that lie on a plane of the map."""
    agreement: float
    """The same, as a share of those that have a plane near them."""

    @property
    def information(self) -> Array:
        """(6, 6) of the pose: a shift along the map's axes, then a turn about them."""
        return self.hessian[:6, :6]

    @property
    def seen(self) -> Array:
        """(6 - k, 6): the directions that are not degenerate."""
        return np.linalg.eigh(self.degenerate.T @ self.degenerate)[1].T[: 6 - len(self.degenerate)]

    def beats(self, other: "Registration") -> bool:
        """Whether it is clearly the better fit of the same points.

        A slide along a road leaves most points on the ground, so the few that face it count too.
        """
        more = self.overlap / max(other.overlap, 1e-9)
        firmer = np.prod((self.support + _FEWEST) / (other.support + _FEWEST))
        return bool(more > _MORE_OVERLAP or (more > 1 / _MORE_OVERLAP and firmer > _FIRMER))


def register(
    voxels: VoxelMap | SurfelMap,
    points: Array,
    guess: Array,
    covariance: Array,
    times: Array | None = None,
    wary: bool = False,
) -> Registration:
    """Aligns `points` (n, 3) of the sensor's frame. About 2,000 are enough.

    `guess` is `map_from_sensor`. Its `covariance` is (6, 6), or (15, 15) with the points' `times`
    in seconds from the moment of the guess. It also sets how far ICP looks for a surface.
    `wary` says that the last sweep was degenerate.
    """
    prior = np.eye(15)
    prior[: len(covariance), : len(covariance)] = covariance
    times = np.zeros(len(points)) if times is None else times.astype(float)
    rays, origin = points @ guess[:3, :3].T, guess[:3, 3]
    ranges, variances = lengths(rays), prior.diagonal()
    lever = float(np.median(ranges)) if len(rays) else 1.0
    reach = math.sqrt(variances[:3].max()) + math.sqrt(variances[3:6].max()) * ranges
    independence = np.maximum(ranges, _NEARBY) / (_CORRELATED * _NEARBY)
    prior_information = np.linalg.inv(prior)

    correction, support = np.zeros(15), np.zeros(6)
    planes, looked_up = np.zeros((len(rays), 5)), np.full_like(rays, np.inf)
    for _ in range(_MOST_ROUNDS):
        moved = _corrected(rays, times, correction)
        placed = moved + (origin + correction[:3]) + times[:, None] * correction[6:9]
        (stale,) = np.nonzero(lengths(placed - looked_up) > _STALE)
        looked_up[stale] = fresh = placed[stale]
        planes[stale] = voxels.planes(fresh, origin)
        rows, residuals, inliers, weights = _linearised(moved, placed, planes, reach)
        if support.min() < _FIRM * len(rays):
            support, degenerate = _degenerate(moved, rows, inliers, lever, wary)
        if len(degenerate):
            rows = rows - rows @ degenerate.T @ degenerate
        hessian, gradient = _normal_equations(rows, times, residuals, weights * independence)
        gradient += prior_information @ correction
        step = -np.linalg.solve(hessian + prior_information, gradient)
        correction += step
        stride = math.hypot(*step[:3]) + lever * math.hypot(*step[3:6])
        width = float(reach.mean()) if len(reach) else 0.0
        if stride < _SETTLED and width < _NOISE:
            break
        if stride < width / 2:
            reach = reach * _SHRINK

    if not len(degenerate):
        support = _degenerate(moved, rows, inliers, lever, wary)[0]
    turn = matrices.from_vector(correction[:6])[:3, :3]
    pose = matrices.rigid(turn @ guess[:3, :3], origin + correction[:3])
    matched, near = int((inliers > 0.25).sum()), int(np.count_nonzero(inliers))
    overlap, agreement = matched / max(len(rays), 1), matched / max(near, 1)
    coupling, own = hessian[:12, 12:], (hessian + prior_information)[12:, 12:]
    hessian = hessian[:12, :12] - coupling @ np.linalg.solve(own, coupling.T)
    return Registration(pose, correction, hessian, degenerate, support, overlap, agreement)


def search(voxels: VoxelMap, points: Array, guess: Array, covariance: Array) -> Registration:
    """As `register`, for a guess that may be further off than ICP reaches. It costs more.

    The sensor's x and y axes are searched, since vehicles move along those. The result's
    `correction` is from the start that won.
    """
    near = np.diag(np.repeat(_NEAR, 3) ** 2)
    best = register(voxels, points, guess, near)
    starts = [guess]
    for axis in guess[:3, :2].T:
        count = min(int(_SIGMAS * math.sqrt(axis @ covariance[:3, :3] @ axis) / _BASIN), 2)
        shifts = (side * _BASIN * (step + 1) for step in range(count) for side in (1, -1))
        starts += [matrices.rigid(guess[:3, :3], guess[:3, 3] + one * axis) for one in shifts]
    wide = np.diag(np.minimum(covariance.diagonal(), np.repeat(_WIDE, 3) ** 2))
    for start in starts:
        found = register(voxels, points, start, wide)
        best = found if found.beats(best) else best
    return best


def _degenerate(
    rays: Array, rows: Array, inliers: Array, lever: float, wary: bool
) -> tuple[Array, Array]:
    """The support of the principal directions, and those that too few surfaces face, as in X-ICP.

    Eigenvalues alone cannot tell, since the noise of many normals adds up to some information.
    """
    scale = np.repeat((1.0, 1 / lever), 3)
    _, axes = np.linalg.eigh((rows.T * inliers) @ rows * np.outer(scale, scale))
    directions = np.ascontiguousarray(axes.T * scale)
    support = _support(rays, rows, inliers, directions)
    weak = support < (_WARY if wary else 1) * max(_SUPPORT * inliers.sum(), _FEWEST)
    return support, np.linalg.qr(directions[weak].T)[0].T if weak.any() else directions[:0]


@kernel
def _corrected(rays: Array, times: Array, correction: Array) -> Array:
    """Turned by the correction at each one's time, by the series of Rodrigues' formula."""
    moved = np.empty_like(rays)
    for i in range(len(rays)):
        x, y, z, time = rays[i, 0], rays[i, 1], rays[i, 2], times[i]
        a = correction[3] + time * (correction[9] + time / 2 * correction[12])
        b = correction[4] + time * (correction[10] + time / 2 * correction[13])
        c = correction[5] + time * (correction[11] + time / 2 * correction[14])
        square = a * a + b * b + c * c
        first, second = 1 - square / 6 + square**2 / 120, 0.5 - square / 24 + square**2 / 720
        u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
        moved[i, 0] = x + first * u + second * (b * w - c * v)
        moved[i, 1] = y + first * v + second * (c * u - a * w)
        moved[i, 2] = z + first * w + second * (a * v - b * u)
    return moved


@kernel
def _linearised(
    rays: Array, placed: Array, planes: Array, reach: Array
) -> tuple[Array, Array, Array, Array]:
    """For each point: its Jacobian by the pose, its residual, robust weight and full weight."""
    rows, residuals = np.zeros((len(rays), 6)), np.zeros(len(rays))
    inliers, weights = np.zeros(len(rays)), np.zeros(len(rays))
    for i in range(len(rays)):
        a, b, c = planes[i, 0], planes[i, 1], planes[i, 2]
        if a or b or c:
            x, y, z = rays[i, 0], rays[i, 1], rays[i, 2]
            rows[i, 0], rows[i, 1], rows[i, 2] = a, b, c
            rows[i, 3], rows[i, 4], rows[i, 5] = y * c - z * b, z * a - x * c, x * b - y * a
            residuals[i] = a * placed[i, 0] + b * placed[i, 1] + c * placed[i, 2] - planes[i, 3]
            variance = _NOISE**2 + planes[i, 4]
            width = _OUTLIER**2 * (variance + reach[i] ** 2 + _ANGULAR**2 * (x * x + y * y + z * z))
            inliers[i] = (width / (width + residuals[i] ** 2)) ** 2
            weights[i] = inliers[i] / variance
    return rows, residuals, inliers, weights


@kernel
def _normal_equations(
    rows: Array, times: Array, residuals: Array, weights: Array
) -> tuple[Array, Array]:
    hessian, gradient, row = np.zeros((15, 15)), np.zeros(15), np.zeros(15)
    for i in range(len(rows)):
        if weights[i] > 0:
            terms = 15 if times[i] else 6
            for j in range(terms):
                if j < 6:
                    row[j] = rows[i, j]
                else:
                    row[j] = row[j - 6] * times[i] if j < 12 else row[j - 3] * times[i] / 2
            for j in range(terms):
                gradient[j] += weights[i] * row[j] * residuals[i]
                for k in range(terms):
                    hessian[j, k] += weights[i] * row[j] * row[k]
    return hessian, gradient


@kernel
def _support(rays: Array, rows: Array, inliers: Array, directions: Array) -> Array:
    """For each direction, the sum of the squared cosines of the points that face it."""
    support = np.zeros(len(directions))
    for j in range(len(directions)):
        a, b, c = directions[j, 3], directions[j, 4], directions[j, 5]
        for i in range(len(rays)):
            x, y, z = rays[i, 0], rays[i, 1], rays[i, 2]
            u, v = directions[j, 0] + b * z - c * y, directions[j, 1] + c * x - a * z
            w = directions[j, 2] + a * y - b * x
            along = u * rows[i, 0] + v * rows[i, 1] + w * rows[i, 2]
            square = along * along / (u * u + v * v + w * w + 1e-12)
            support[j] += inliers[i] * square if square > _FACING**2 else 0.0
    return support
