"""Compares two streams of motion vectors, and fits the rotation and scale between them.

The model is `reference = projection @ (matrix @ measured) + nuisance @ unknowns + noise`, and a
sound pair of sensors has the identity for its matrix. The nuisance unknowns, such as a bias, are
marginalised out, which leaves a cost that is quadratic in the matrix's nine elements.
"""

import math
from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import fdtri

from tracking_nodes.core.arrays import Array

FALSE_ALARM_RATE = 1e-6
"""Of one test, if the noise is Gaussian and independent from pair to pair."""

_EYE = np.eye(3)
_SOUND = np.append(_EYE, -1)
"""Takes a row of the design matrix, with the reference appended, to its innovation."""
_SIGNED = np.array(
    [
        _EYE[list(order)] * signs
        for order in permutations(range(3))
        for signs in product((1, -1), repeat=3)
    ]
)
"""The 48 ways to swap and negate three axes."""
_RIDGE = 1e-9
"""A share of the information. It keeps a direction without motion from making a solve singular."""
_ITERATIONS = 8
"""Of Gauss-Newton, which starts within 63° of the rotation."""
_MARGIN = 14.0
"""In chi-square. An arrangement of axes that costs this much more is 1,000 times less likely."""


class MotionPairs(NamedTuple):
    """The same n motions, as two sensors saw them."""

    measured: Array
    """(n, 3), from the sensor under test."""
    reference: Array
    """(n, 3), from the other sensor."""
    projection: Array
    """(n, 3, 3): what the reference shows of a true motion. The identity if it shows all."""
    nuisance: Array
    """(n, 3, k): what one sigma of each of k constant unknowns adds to the reference."""
    sigma: float
    """The least noise of the reference. More is assumed if the residuals show more."""
    rank: int = 3
    """Of each projection."""
    differenced: float = 0.0
    """From 0 to 1: the share of each pair's noise that returns, negated, in the next pair.

    It is near 1 if the motions are differences of noisy positions.
    """


class Similarity(NamedTuple):
    """`scale * rotation` turns the measured motion into the true one."""

    scale: float
    rotation: Array
    """Orthogonal, with a determinant of -1 if the axes are mirrored."""
    scale_sigma: float
    """As a share of the scale. It is large if the motion does not make the scale observable."""
    rotation_sigma: float
    """Radians, about the least observable axis."""


class MotionAlignment:
    """The innovation test and the fits on one window of pairs."""

    def __init__(self, pairs: MotionPairs, outliers: int = 0) -> None:
        """That many pairs that disagree most are left out, so a passing fault does not count."""
        count, _, unknowns = pairs.nuisance.shape
        design = pairs.projection[:, :, :, None] * pairs.measured[:, None, None]
        columns = design.reshape(count, 3, 9), pairs.reference[:, :, None], pairs.nuisance
        rows = np.concatenate(columns, axis=2)
        misses = rows[:, :, :10] @ _SOUND
        rows[(misses * misses).sum(1).argsort()[count - outliers :]] = 0
        rows = _whitening(count, pairs.differenced) @ rows.reshape(count, -1) / pairs.sigma
        rows = rows.reshape(3 * count, -1)
        gram = rows.T @ rows
        self._unknowns = np.linalg.solve(gram[10:, 10:] + np.eye(unknowns), gram[10:, :10])
        self._gram = gram[:10, :10] - gram[:10, 10:] @ self._unknowns
        self._information, self._target = self._gram[:9, :9], self._gram[:9, 9]
        ridge = _RIDGE * (self._information.trace() or 1) * np.eye(9)
        self.matrix = np.linalg.solve(self._information + ridge, self._target).reshape(3, 3)
        """The best of all matrices, with a scale for each axis and any shear."""
        self._least = self._cost(self.matrix)
        self._freedom = pairs.rank * (count - outliers) - 9
        self._noise = max(self._least / self._freedom, 1.0)
        self._motion = float(gram[9, 9])

    @property
    def nuisance(self) -> Array:
        """The unknowns in sigmas, if both sensors are sound."""
        return -self._unknowns @ _SOUND

    def rejects(self, matrix: Array, tolerance: float = 0.0) -> bool:
        """An F-test of `matrix` against the best one, at `FALSE_ALARM_RATE`.

        Their predictions must also differ by `tolerance`, as a share of the reference's motion.
        """
        excess = self._cost(matrix) - self._least
        limit = 9 * self._noise * float(fdtri(9, self._freedom, 1 - FALSE_ALARM_RATE))
        return excess > max(limit, tolerance**2 * self._motion)

    def unexplained(self, matrix: Array) -> float:
        """The residual that `matrix` leaves, as a share of the reference's motion."""
        return math.sqrt(max(self._cost(matrix), 0) / (self._motion or 1))

    def arrangements(self) -> list[tuple[float, Array]]:
        """The swaps and negations of axes that fit as well as any, each with its scale.

        The first is the one that changes the fewest axes.
        """
        flat = _SIGNED.reshape(-1, 9)
        along = np.maximum(flat @ self._target, 0)
        scales = along / np.maximum(
            ((flat @ self._information) * flat).sum(1), np.finfo(float).tiny
        )
        gains = scales * along
        likely = np.flatnonzero(gains >= gains.max() - _MARGIN * self._noise)
        order = sorted(likely, key=lambda one: (-(_SIGNED[one].diagonal() == 1).sum(), -gains[one]))
        return [(float(scales[one]), _SIGNED[one]) for one in order]

    def similarity(self) -> Similarity:
        """The best scale and rotation. An unobservable rotation stays at the simplest choice."""
        scale, rotation = self.arrangements()[0]
        if not scale:
            return Similarity(0.0, rotation, math.inf, math.inf)
        generators = np.array([_EYE, *np.cross(_EYE, _EYE[:, None])])
        for _ in range(_ITERATIONS):
            matrix = scale * rotation
            jacobian = (generators @ matrix).reshape(4, 9)
            noise = max(self._cost(matrix) / self._freedom, 1.0)
            # The added identity is a prior of one radian, and of a factor of e in scale.
            covariance = np.linalg.inv(
                jacobian @ self._information @ jacobian.T / noise + np.eye(4)
            )
            step = (
                covariance @ jacobian @ (self._target - self._information @ matrix.ravel()) / noise
            )
            scale *= math.exp(np.clip(step[0], -1, 1))
            rotation = Rotation.from_rotvec(step[1:]).as_matrix() @ rotation
        worst = np.linalg.eigvalsh(covariance[1:, 1:])[-1]
        return Similarity(scale, rotation, math.sqrt(covariance[0, 0]), math.sqrt(worst))

    def _cost(self, matrix: Array) -> float:
        vector = np.append(matrix, -1)
        return float(vector @ self._gram @ vector)


@lru_cache(maxsize=64)
def _whitening(count: int, differenced: float) -> Array:
    """A leaky running sum, which undoes the differencing of the noise."""
    lags = np.arange(count)[:, None] - np.arange(count)
    return np.tril(differenced ** np.abs(lags))
