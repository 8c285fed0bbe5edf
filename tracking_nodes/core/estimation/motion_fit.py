"""Fits the rotation, scale and time offset between two streams of motion (hand-eye calibration).

For each stride, and for its linear and its angular motion alike, the model is
`reference(time + offset) = scale * rotation @ measured(time)`. The two kinds of motion share the
rotation, and each has its own scale. A grid of offsets with a closed-form rotation gives the
start, and robust Gauss-Newton the answer. The noise is estimated from the residuals.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import stdtrit

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.geometry.matrices import cross_matrices

FALSE_ALARM_RATE = 1e-4
"""Of one test of one quantity, if the strides' errors are independent."""
FEWEST = 5
"""Strides with motion that a fit needs."""
LINEAR, ANGULAR = 0, 1
MOVING = np.array([0.03, 0.08])
"""m/s and rad/s. Slower motion is lost in a sensor's noise and in odometry's drift."""
LONGEST_OFFSET = 1.2
"""Seconds, either way, that are searched."""
UNEXPLAINED = 0.45
"""A median residual of this share of the motion says that no fit explains the two streams."""

_FEWEST_OF_A_KIND = 3
"""Strides with linear or with angular motion, from which that kind is fitted."""
_SWING = 0.4
"""Metres. On a tighter turn, linear motion shows where the sensor sits, not which way it faces."""
_OFFSETS = np.linspace(-LONGEST_OFFSET, LONGEST_OFFSET, 41)
_BETTER = 3.0
"""Student's t by which an offset must fit better than none, stride by stride."""
_SHARED, _LEAST_CHANGE = 0.6, 0.05
"""To time by: the correlation of the changes of speed, and the sum of their squares, as shares
of the mean speed."""
_CHANGES = {1: 2.2, 4: 7.0}
"""By the strides over which a change is taken: an effective number that no single one reaches."""
_ROCKING, _TURNING = 0.7, 12
"""Odometry has turns of its own if they come to this share of the sensor's, in so many strides."""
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
_SIMPLEST = 1e-3 * np.diag([1.0, 1.0, 3.0])
"""Among rotations that fit alike, it prefers the smallest, and one about the vertical."""


class Strides(NamedTuple):
    """The same n short stretches of motion, as two streams saw them, along the same axes."""

    measured: Array
    """(n, 2, 3): linear, then angular."""
    reference: Callable[[Array], Array]
    """For k offsets in seconds: (k, n, 2, 3), and NaN where it is unknown."""
    seconds: Array
    metric: bool = True
    """If not, only the direction of the measured linear motion means anything."""
    gyro: bool = False
    """If so, there is no linear motion, but a bias, and the axes may be mirrored."""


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


def fit_motion(strides: Strides) -> MotionFit | None:
    """None if there is too little motion. Turns that only the sensor makes are left out."""
    reference = strides.reference(_OFFSETS)
    kinds = np.array([not strides.gyro, True])
    fit = _fit(strides, reference, kinds)
    if fit and fit.residuals[ANGULAR] > UNEXPLAINED and not math.isnan(fit.residuals[LINEAR]):
        ours, theirs = lengths(strides.measured), lengths(reference[len(_OFFSETS) // 2])
        turning = theirs[:, ANGULAR] > strides.seconds * MOVING[ANGULAR]
        alike = theirs[turning, ANGULAR].sum() > _ROCKING * ours[:, ANGULAR].sum()
        if turning.sum() < _TURNING or not alike or fit.residuals[ANGULAR] < 1:
            # Wheels know nothing of a rocking body, which is all its turning on a straight way.
            return _fit(strides, reference, kinds & [True, False])
    return fit


class _Pairs(NamedTuple):
    """Both streams at k offsets, each (k, n, 2, 3), and zero where `used` (k, n, 2) is false."""

    measured: Array
    reference: Array
    used: Array

    @classmethod
    def of(cls, strides: Strides, reference: Array, kinds: Array) -> "_Pairs":
        ours, theirs = lengths(strides.measured), lengths(reference)
        least = strides.seconds[:, None] * MOVING
        least[:, LINEAR] += _SWING * np.minimum(ours[:, ANGULAR], math.pi)
        theirs_move, ours_move = theirs > least, (ours > least) & (theirs >= 0)
        # A ramp turns a body that the wheels keep level, and a gyro's unit may be any.
        turning = (theirs_move[..., ANGULAR].sum(1, keepdims=True) >= _FEWEST_OF_A_KIND) & (
            not strides.gyro
        )
        ours_move[..., ANGULAR] &= turning
        ours_move[..., LINEAR] &= strides.metric
        used = (theirs_move | ours_move) & kinds
        measured = np.broadcast_to(strides.measured, reference.shape).copy()
        if not strides.metric:
            used[..., LINEAR] &= ours[:, LINEAR] > 0
            measured[..., LINEAR, :] *= (theirs / np.maximum(ours, 1e-12))[..., LINEAR, None]
        used &= used.sum(1, keepdims=True) >= _FEWEST_OF_A_KIND
        used &= used.any(2).sum(1)[:, None, None] >= FEWEST
        mask = used[..., None]
        return cls(np.where(mask, measured, 0.0), np.where(mask, reference, 0.0), used)

    def units(self) -> tuple[Array, Array]:
        """(k, 2) for each stream: the mean length of each kind of motion."""
        counts = np.maximum(self.used.sum(1), 1)
        ours, theirs = (np.maximum(lengths(one).sum(1) / counts, 1e-12) for one in self[:2])
        return ours, theirs


def _fit(strides: Strides, reference: Array, kinds: Array) -> MotionFit | None:
    pairs = _Pairs.of(strides, reference, kinds)
    if not pairs.used[len(_OFFSETS) // 2].any():
        return None
    units = pairs.units()
    ours, theirs = (one / unit[:, None, :, None] for one, unit in zip(pairs, units, strict=False))
    weights = 1 / (1 + lengths(ours) ** 2 + lengths(theirs) ** 2)
    rotations = _rotations(ours, theirs * weights[..., None], strides.gyro)
    misses = lengths(ours @ rotations[:, None].swapaxes(-1, -2) - theirs) ** 2 * weights
    best = _best_offset(np.log1p(misses / 0.01), pairs.used, np.isfinite(reference[..., :1, 0]))
    start = rotations[best], units[0][best], units[1][best], float(_OFFSETS[best])
    timed = _shows_timing(ours[best] @ rotations[best].T, theirs[best], strides.seconds)
    fit = _Refinement(strides, kinds, *start, timed).run()
    if timed and fit and np.nanmax(fit.residuals) > UNEXPLAINED:
        # Stamps that come in bursts leave no slope to follow.
        return _Refinement(strides, kinds, *start, timed=False).run()
    return fit


def _shows_timing(measured: Array, reference: Array, seconds: Array) -> bool:
    """Whether both streams show the same changes of speed, and several of them.

    Jitter in one stream's stamps has a best offset too, and one late start is as likely a slip.
    """
    speeds = np.stack([measured, reference]) * (seconds.mean() / seconds)[:, None, None]
    for lag, fewest in _CHANGES.items():
        changes = speeds[:, lag:] - speeds[:, :-lag]
        shared = (changes[0] * changes[1]).sum((1, 2))
        total, least = shared.sum(), max(_SHARED * (changes**2).sum() / 2, _LEAST_CHANGE)
        if total > least and total**2 > fewest * (shared**2).sum():
            return True
    return False


def _rotations(measured: Array, reference: Array, may_mirror: bool) -> Array:
    """Wahba's problem at each offset. A mirror counts only if no rotation comes near it."""
    count = len(measured)
    products = reference.reshape(count, -1, 3).swapaxes(1, 2) @ measured.reshape(count, -1, 3)
    left, gains, right = np.linalg.svd(products + _SIMPLEST)
    mirrored = may_mirror & (gains[:, 2] > 0.03 * gains[:, 0])
    left[..., 2] *= np.where(mirrored, 1.0, np.linalg.det(left @ right))[:, None]
    return left @ right


def _best_offset(costs: Array, used: Array, known: Array) -> int:
    """That of the least cost, among those that beat no offset in a paired t-test."""
    none = len(_OFFSETS) // 2
    both = (used | used[none]) & known & known[none] & used.any((1, 2), keepdims=True)
    counts = np.maximum(both.sum((1, 2)), 1)
    gains = (costs[none] - costs) * both
    means = gains.sum((1, 2)) / counts
    variances = np.maximum((gains**2).sum((1, 2)) / counts - means**2, 1e-9) / counts
    better = (means > _BETTER * np.sqrt(variances)) & (2 * counts >= counts[none])
    return int(np.where(better, means, 0).argmax()) if better.any() else none


class _Refinement:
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
        ours, theirs, used = (one[0] for one in _Pairs.of(strides, three[:1], self._kinds))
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
