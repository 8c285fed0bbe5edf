"""Refines a hand-eye fit by robust Gauss-Newton, and says how sure each of its values is."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import stdtrit

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.estimation.strides import ANGULAR, LINEAR, StridePairs, Strides
from tracking_nodes.core.geometry.matrices import cross_matrices

FALSE_ALARM_RATE = 1e-4
"""Of one test of one quantity, if the strides' errors are independent."""

_SLOPE = 0.08
"""Seconds to each side, over which the reference's slope is taken. Less would take in jitter."""
_LEAST_NOISE, _LUCK = 0.01, 0.4
"""Shares of a stride's motion, the second over the squared count. They keep a few lucky strides
from proving anything."""
_SIGMA_OF_MEDIAN = np.array([[1.48], [1.0]])
"""For Gaussian noise along a motion, and for that across it, which has up to two dimensions."""
_JITTER = 0.15
"""The share by which real stamps lengthen or shorten a stride."""
_OUTLIER = 3.0
"""Sigmas at which a stride has half its weight."""
_ITERATIONS, _CONVERGED = 10, 2e-3
"""Of Gauss-Newton, and its last step in radians, shares and seconds."""
_LEVER_SIGMA, _BIAS_SIGMA = 0.1, 0.02
"""What else may be off: metres of the mount's position, and rad/s of a gyro's bias."""
_TURN, _SCALES, _OFFSET, _LEVER, _BIAS = slice(0, 3), slice(3, 5), 5, slice(6, 9), slice(9, 12)
_PRIOR = np.diag(np.repeat([1.0, 1.0, 1.0, _LEVER_SIGMA, _BIAS_SIGMA], [3, 2, 1, 3, 3]) ** -2)
_WANDER, _VEER = 0.02, 5.0
"""Errors of odometry that last for seconds: a share of its speed, and radians of its direction
times the squared count of strides, which is 2° after 12 of them."""
_UNSEEN = 0.5
"""A sigma that the prior leaves so large is that of a quantity which the motion does not show."""
_EYE = np.eye(3)


class FittedValue(NamedTuple):
    value: float
    sigma: float
    margin: float
    """The truth lies this near, but for `FALSE_ALARM_RATE`, if nothing else is off."""
    bias: float
    """What the other unknowns, such as the mount's position, could add."""


class MotionFit(NamedTuple):
    rotation: Array
    """Orthogonal. Its determinant is -1 for a gyro with mirrored axes."""
    axes: Array
    """(3, 3). Each row is a principal axis of the rotation's uncertainty."""
    angles: list[FittedValue]
    """The rotation about each of them, less any mirroring."""
    log_scales: list[FittedValue]
    """Of the factors that the measured linear and angular motions need."""
    offset: FittedValue
    """Seconds to add to the measured stream's stamps."""
    residuals: Array
    """Medians, as shares of the linear and the angular motion. NaN for one that is not fitted."""
    steady: float
    """The share of strides whose length speaks for the linear scale, rather than for none."""


class MotionRefinement:
    """Both streams are noisy, so each is scaled halfway to the other."""

    def __init__(
        self,
        strides: Strides,
        kinds: Array,
        turn: Array,
        ours: Array,
        theirs: Array,
        offset: float,
        timed: bool,
    ) -> None:
        """`ours` and `theirs` are the streams' units. Unless `timed`, the offset stays as it is."""
        self._timed = timed
        self._strides, self._kinds, self._rotation = strides, kinds, turn
        self._ours, self._theirs = ours, theirs
        self._state = np.zeros(len(_PRIOR))
        self._state[_OFFSET] = offset

    def run(self) -> MotionFit | None:
        for _ in range(_ITERATIONS):
            if not self._linearise():
                return None
            jacobian = self._jacobian.reshape(-1, len(_PRIOR))
            inverse = np.linalg.inv(jacobian.T @ jacobian + _PRIOR)
            pull = jacobian.T @ self._whitened.ravel()
            pull[_LEVER.start :] += (_PRIOR @ self._state)[_LEVER.start :]
            step = -inverse @ pull
            step[_OFFSET] = min(max(step[_OFFSET], -_SLOPE), _SLOPE)
            self._state += step
            self._rotation = cv2.Rodrigues(step[_TURN])[0] @ self._rotation
            if abs(step[: _LEVER.start]).max() < _CONVERGED:
                break
        return self._result(inverse)

    def _linearise(self) -> bool:
        strides, state = self._strides, self._state
        three = strides.reference(state[_OFFSET] + np.array([0, -_SLOPE, _SLOPE]))
        ours, theirs, used = (one[0] for one in StridePairs.of(strides, three[:1], self._kinds))
        if not used.any():
            return False
        half = np.exp(state[_SCALES].clip(-3, 3) / 2)
        our_gain, their_gain = (half / self._ours)[:, None], (1 / half / self._theirs)[:, None]
        jacobian = np.zeros((*ours.shape, len(_PRIOR)))
        if strides.gyro:
            gain = max(our_gain[ANGULAR, 0], their_gain[ANGULAR, 0])
            jacobian[:, ANGULAR, :, _BIAS] = strides.seconds[:, None, None] * _EYE * gain
        else:
            turns = np.nan_to_num(three[0, :, ANGULAR])
            jacobian[:, LINEAR, :, _LEVER] = cross_matrices(turns) * their_gain[LINEAR]
        ours, theirs = ours @ self._rotation.T * our_gain, theirs * their_gain
        theirs -= jacobian @ state * used[..., None]
        middle, misses = (ours + theirs) / 2, ours - theirs
        jacobian[..., _TURN] = -cross_matrices(middle)
        jacobian[..., _SCALES] = middle[..., None] * np.eye(2)[:, None]
        slopes = (three[1] - three[2]) / (2 * _SLOPE) * their_gain
        jacobian[..., _OFFSET] = np.where(np.isfinite(slopes) & self._timed, slopes, 0.0)
        if not strides.metric:
            jacobian[:, LINEAR, :, _OFFSET] = 0
        whitening = self._whitening(middle, misses, used)
        self._jacobian, self._whitened = whitening @ jacobian, whitening @ misses[..., None]
        return True

    def _whitening(self, motions: Array, misses: Array, used: Array) -> Array:
        """(n, 2, 3, 3). Jitter in stamps makes the noise along a motion unlike that across it."""
        sizes = lengths(motions)
        ways = motions / np.maximum(sizes, 1e-12)[..., None]
        sizes = np.sqrt((1 + sizes**2) / 2)
        along = abs((misses * ways).sum(-1)) / sizes
        total = lengths(misses) / sizes
        shares = np.stack([along, np.sqrt(np.maximum(total**2 - along**2, 0)), total])
        counts = used.sum(0)
        medians = np.sort(np.where(used, shares, np.inf), axis=1)[:, counts // 2, [0, 1]]
        self._residuals = np.where(counts > 0, medians[2], np.nan)
        self._along = along[used[:, LINEAR], LINEAR]
        self._counts = np.full(_LEVER.start, used.any(1).sum())
        self._counts[_SCALES] = counts
        noise = np.maximum(
            _SIGMA_OF_MEDIAN * medians[:2], _LEAST_NOISE + _LUCK / np.maximum(counts, 1) ** 2
        )
        squares = ((shares[:2] / noise[:, None]) ** 2).sum(0)
        gains = used / sizes / np.sqrt(1 + squares / _OUTLIER**2) / noise[:, None]
        outer = ways[..., :, None] * ways[..., None, :]
        return gains[0, ..., None, None] * outer + gains[1, ..., None, None] * (_EYE - outer)

    def _result(self, inverse: Array) -> MotionFit:
        """The noise's share of each sigma is the larger of the model's and the sandwich's."""
        scores = (self._jacobian * self._whitened).sum((1, 2)) @ inverse
        unknown = inverse @ _PRIOR @ inverse
        quantile = stdtrit(np.maximum(self._counts - 2, 1), 1 - FALSE_ALARM_RATE)
        axes = np.linalg.eigh(inverse[_TURN, _TURN])[1].T
        views = np.eye(len(_PRIOR))[: _LEVER.start]
        views[_TURN, _TURN] = axes
        systematic = np.maximum(((views @ unknown) * views).sum(1), 0)
        modelled = ((views @ inverse) * views).sum(1) - systematic
        noise = np.maximum(modelled, ((scores @ views.T) ** 2).sum(0))
        proper = self._rotation * np.sign(np.linalg.det(self._rotation))
        values = views @ self._state
        values[_TURN] = axes @ cv2.Rodrigues(proper)[0][:, 0]
        values[_SCALES] += np.log(self._theirs / self._ours)
        near = self._along < max(min(abs(values[_SCALES][LINEAR]) / 2, 0.5), _JITTER)
        sigmas, margins = np.sqrt(noise + systematic), quantile * noise**0.5
        # An offset and a wandering scale look alike where the speed changes slowly.
        slopes, motions = self._jacobian[..., _OFFSET], self._jacobian[..., _SCALES].sum(-1)
        alike = abs((slopes * motions).sum(-1)).sum() / max((slopes**2).sum(), 1e-9)
        margins[_OFFSET] += _WANDER * alike
        margins[_TURN] += _VEER / self._counts[_TURN] ** 2
        margins[systematic > _UNSEEN**2] = math.inf
        found = [
            FittedValue(*row) for row in np.c_[values, sigmas, margins, systematic**0.5].tolist()
        ]
        return MotionFit(
            self._rotation,
            axes,
            found[_TURN],
            found[_SCALES],
            found[_OFFSET],
            self._residuals,
            float(near.sum() / max(len(near), 1)),
        )
