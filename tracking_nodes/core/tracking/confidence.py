"""A tracker's confidence, from measures that are normalised by their running means."""

from collections.abc import Callable, Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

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

    def __init__(self, expected: Sequence[float], rate: float, least: Sequence[float] = ()) -> None:
        """A measure is never compared with a mean under its `least`."""
        self.means, self._rate = list(expected), rate
        self._least = least or [0.0] * len(expected)
        self._frames = 0.0

    def ratios(self, measures: Sequence[float]) -> list[float]:
        triples = zip(measures, self.means, self._least, strict=True)
        return [max(measure, 0.01) / max(mean, least) for measure, mean, least in triples]

    def learn(self, measures: Sequence[float], trust: float = 1.0) -> None:
        self._frames += trust
        rate = trust * max(1 / max(self._frames, 1e-9), self._rate)
        pairs = zip(measures, self.means, strict=True)
        self.means = [mean + rate * (max(measure, 0.01) - mean) for measure, mean in pairs]


class Look:
    """The recent `pattern_of` the features inside the box.

    A filter's peak stays high when the target leaves a still background. This does not.
    """

    def __init__(self, pattern: Array) -> None:
        self._pattern = pattern

    def likeness(self, pattern: Array) -> float:
        return float(self._pattern @ pattern)

    def learn(self, pattern: Array, rate: float) -> None:
        blend = self._pattern + rate * (pattern - self._pattern)
        self._pattern = blend / (float(blend @ blend) ** 0.5 + 1e-6)


class Confidence:
    """The lower of a filter's peak and the look, each against its own running mean."""

    def __init__(self, inside: Array, least_peak: float = _MIN_USUAL) -> None:
        self._look = Look(pattern_of(inside))
        least = (least_peak, _MIN_USUAL)
        self._usual = Usual(least, _USUAL_RATE, least)

    def measure(self, peak: float, inside: Array) -> tuple[float, Callable[[], None]]:
        """The score, from 0 to 1, and a call that learns from this frame."""
        pattern = pattern_of(inside)
        measures = (peak, self._look.likeness(pattern))
        of_peak, of_look = self._usual.ratios(measures)
        score = min(of_peak, _LOOK_GAIN * of_look, 1.0)

        def learn() -> None:
            self._usual.learn(measures)
            # An uncertain frame counts for little, or a slow occluder would become the look.
            self._look.learn(pattern, score**_SCORE_EXPONENT * _LOOK_RATE)

        return score, learn


def apce(response: Array, peak: float) -> float:
    """Average peak-to-correlation energy: high for one sharp peak, low under interference."""
    low = float(response.min())
    above = response - low
    return (peak - low) ** 2 / (float(np.vdot(above, above)) / above.size + 1e-9)


def pattern_of(inside: Array) -> Array:
    """Features (channels, rows, columns) as a unit vector, without each channel's mean."""
    pattern = np.array(inside, np.float32, order="C")
    _standardise(pattern.reshape(len(pattern), -1))
    return pattern.ravel()


@kernel
def _standardise(channels: Array) -> None:
    energy = np.float32(0)
    for index in range(len(channels)):
        values, total = channels[index], np.float32(0)
        for at in range(len(values)):
            total += values[at]
        mean = total / np.float32(len(values))
        for at in range(len(values)):
            values[at] -= mean
            energy += values[at] * values[at]
    values, gain = channels.reshape(-1), np.float32(1 / (np.sqrt(energy) + 1e-6))
    for at in range(len(values)):
        values[at] *= gain
