"""Short stretches of motion as two streams saw them, and which of them move enough to count."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, lengths

LINEAR, ANGULAR = 0, 1
MOVING = np.array([0.03, 0.08])
"""m/s and rad/s. Slower motion is lost in a sensor's noise and in odometry's drift."""
FEWEST = 5
"""Strides with motion that a fit needs."""

_FEWEST_OF_A_KIND = 3
"""Strides with linear or with angular motion, from which that kind is fitted."""
_SWING = 0.4
"""Metres. On a tighter turn, linear motion shows where the sensor sits, not which way it faces."""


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


class StridePairs(NamedTuple):
    """Both streams at k offsets, each (k, n, 2, 3), and zero where `used` (k, n, 2) is false."""

    measured: Array
    reference: Array
    used: Array

    @classmethod
    def of(cls, strides: Strides, reference: Array, kinds: Array) -> "StridePairs":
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
