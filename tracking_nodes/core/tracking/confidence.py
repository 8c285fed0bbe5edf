"""A tracker's confidence, from measures that are normalised by their running means."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tracking_nodes.core.arrays import Array

_USUAL_RATE = 0.005
"""Per frame, of the running means. Slow, so that an occlusion does not become usual."""
_MIN_USUAL = 0.3
"""A floor on the usual peak and look, so that a weak match never counts as normal."""
_LOOK_RATE = 0.03
"""Per frame, of the appearance template. More follows a turn, but learns an occluder sooner."""
_SCORE_EXPONENT = 2
"""The look learns at the score to this power. More shuts out occluders, and real change too."""
_LOOK_GAIN = 1.3
"""A target that turns or blurs loses more of its look than of its peak."""


class Usual:
    """Running means of some measures. Until the first are learned, they are as `expected`."""

    def __init__(self, expected: Sequence[float], rate: float) -> None:
        self.means, self._rate = np.array(expected), rate
        self._frames = 0.0

    def ratios(self, measures: Sequence[float], least_means: ArrayLike = 0.0) -> Array:
        return np.maximum(measures, 0.01) / np.maximum(self.means, least_means)

    def learn(self, measures: Sequence[float], trust: float = 1.0) -> None:
        self._frames += trust
        self.means += (
            trust
            * max(1 / max(self._frames, 1e-9), self._rate)
            * (np.maximum(measures, 0.01) - self.means)
        )


class Look:
    """The recent pattern of the features (channels, rows, columns) inside the box.

    A filter's peak stays high when the target leaves a still background. This does not.
    """

    def __init__(self, inside: Array) -> None:
        self._pattern = _pattern(inside)

    def likeness(self, inside: Array) -> float:
        return float(self._pattern @ _pattern(inside))

    def learn(self, inside: Array, rate: float) -> None:
        self._pattern = _unit(self._pattern + rate * (_pattern(inside) - self._pattern))


class Confidence:
    """The lower of a filter's peak and the look, each against its own running mean."""

    def __init__(self, inside: Array, least_peak: float = _MIN_USUAL) -> None:
        self._look = Look(inside)
        self._least = (least_peak, _MIN_USUAL)
        self._usual = Usual(self._least, _USUAL_RATE)

    def score(self, peak: float, inside: Array) -> float:
        """From 0 to 1."""
        of_peak, of_look = self._usual.ratios((peak, self._look.likeness(inside)), self._least)
        return float(min(of_peak, _LOOK_GAIN * of_look, 1))

    def learn(self, peak: float, inside: Array, score: float) -> None:
        self._usual.learn((peak, self._look.likeness(inside)))
        # An uncertain frame counts for little, or a slow occluder would become the target's look.
        self._look.learn(inside, score**_SCORE_EXPONENT * _LOOK_RATE)


def apce(response: Array, peak: float) -> float:
    """Average peak-to-correlation energy: high for one sharp peak, low under interference."""
    low = float(response.min())
    above = response - low
    return (peak - low) ** 2 / (float(np.vdot(above, above)) / above.size + 1e-9)


def _pattern(inside: Array) -> Array:
    rows = inside.reshape(len(inside), -1)
    return _unit((rows - rows.sum(axis=1, keepdims=True) / rows.shape[1]).ravel())


def _unit(vector: Array) -> Array:
    return vector / (float(vector @ vector) ** 0.5 + 1e-6)
