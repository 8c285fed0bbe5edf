"""Finds the moments in which the sensor does not move, so that its gyro shows only the bias."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array

_PIECE = 0.5
"""Seconds. Rest is three such pieces that agree, of which the middle one is used."""
_SHAKE = 0.03, 0.5
"""The spread within a piece, in rad/s and m/s²."""
_CHANGE = 0.003, 0.05
"""The difference between the means of two pieces."""
_VIBRATION = 0.01, 0.15
"""A spread, in rad/s and m/s², beyond the noise of a MEMS sensor that lies still."""


class Resting(NamedTuple):
    rate: Array
    variance: float
    """What the pieces' disagreement says of the error in `rate`."""
    seconds: float
    lasted: float
    """Seconds for which the readings have been steady."""
    shaking: bool
    """Whether the sensor vibrates, as on a vehicle that drives."""
    from_start: bool
    """Whether it has been steady since the first reading."""


class Rest:
    def __init__(self) -> None:
        self.quiet = False
        self._samples: list[tuple[Array, Array]] = []
        self._seconds = self._lasted = 0.0
        self._from_start = True
        self._means: list[Array] = []

    def add(self, rate: Array, acceleration: Array, seconds: float) -> None:
        self._samples.append((rate, acceleration))
        self._seconds += seconds

    def take(self) -> Resting | None:
        """Each piece once."""
        if self._seconds < _PIECE or len(self._samples) < 3:
            return None
        samples: Array = np.array(self._samples)
        seconds = self._seconds
        self._samples, self._seconds = [], 0.0
        spread = samples.std(0).max(1)
        still = bool((spread < _SHAKE).all())
        self._means = [*self._means[-2:], samples.mean(0)] if still else []
        means = np.array(self._means)
        self.quiet = len(means) == 3 and bool((np.ptp(means, axis=0).max(1) < _CHANGE).all())
        if not self.quiet:
            self._lasted = 0.0
            self._from_start &= still and len(means) < 3
            return None
        self._lasted = (self._lasted or 2 * seconds) + seconds
        variance, shaking = float(means[:, 0].var(0).max()), bool((spread > _VIBRATION).any())
        return Resting(means[1, 0], variance, seconds, self._lasted, shaking, self._from_start)
