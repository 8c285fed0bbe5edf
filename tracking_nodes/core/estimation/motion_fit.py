"""Fits the rotation, scale and time offset between two streams of motion (hand-eye calibration).

For each stride, and for its linear and its angular motion alike, the model is
`reference(time + offset) = scale * rotation @ measured(time)`. The two kinds of motion share the
rotation, and each has its own scale. A grid of offsets with a closed-form rotation gives the
start, and robust Gauss-Newton the answer. The noise is estimated from the residuals.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.estimation.motion_refinement import MotionFit, MotionRefinement
from tracking_nodes.core.estimation.strides import ANGULAR, LINEAR, MOVING, StridePairs, Strides

LONGEST_OFFSET = 1.2
"""Seconds, either way, that are searched."""
UNEXPLAINED = 0.45
"""A median residual of this share of the motion says that no fit explains the two streams."""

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
_SIMPLEST = 1e-3 * np.diag([1.0, 1.0, 3.0])
"""Among rotations that fit alike, it prefers the smallest, and one about the vertical."""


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


def _fit(strides: Strides, reference: Array, kinds: Array) -> MotionFit | None:
    pairs = StridePairs.of(strides, reference, kinds)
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
    fit = MotionRefinement(strides, kinds, *start, timed).run()
    if timed and fit and np.nanmax(fit.residuals) > UNEXPLAINED:
        # Stamps that come in bursts leave no slope to follow.
        return MotionRefinement(strides, kinds, *start, timed=False).run()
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
