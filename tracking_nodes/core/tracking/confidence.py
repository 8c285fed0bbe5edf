"""How sure a tracker is, from measures whose plain values depend on the target."""

import numpy as np

from tracking_nodes.core.arrays import Array

_USUAL_RATE = 0.005
_LEAST_USUAL = 0.3
_LOOK_RATE = 0.03
_DOUBT = 2
_LOOK_GAIN = 1.3
"""A target that turns or blurs loses more of its look than of its peak."""


class Confidence:
    """The lower of two measures, each against its own running mean.

    One is the filter's peak. That stays high when the target leaves a still background, so the
    other compares only what is inside the box with how the target has looked lately.
    """

    def __init__(self, look: Array) -> None:
        self._look = look
        self._usual = np.full(2, _LEAST_USUAL)
        self._frames = 0

    def score(self, peak: float, look: Array) -> float:
        """From 0 to 1."""
        of_peak, of_look = self._measures(peak, look) / np.maximum(self._usual, _LEAST_USUAL)
        return float(max(min(of_peak, _LOOK_GAIN * of_look, 1), 0))

    def learn(self, peak: float, look: Array) -> None:
        # A doubtful frame counts for little, or a slow occluder would become the target's look.
        trust = self.score(peak, look) ** _DOUBT
        self._frames += 1
        rate = max(1 / self._frames, _USUAL_RATE)
        self._usual += rate * (self._measures(peak, look) - self._usual)
        self._look = _unit(self._look + trust * _LOOK_RATE * (look - self._look))

    def _measures(self, peak: float, look: Array) -> Array:
        return np.array([peak, self._look @ look])


def look_of(inside: Array) -> Array:
    """The pattern in a box's features (channels, rows, columns), as a unit vector."""
    return _unit((inside - inside.mean(axis=(1, 2), keepdims=True)).ravel())


def _unit(vector: Array) -> Array:
    return vector / (float(vector @ vector) ** 0.5 + 1e-6)
