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

    def __init__(self, inside: Array) -> None:
        self._look = _unit(inside)
        self._usual = np.full(2, _LEAST_USUAL)
        self._frames = 0

    def score(self, peak: float, inside: Array) -> float:
        """From 0 to 1. `inside` holds the box's features as (channels, rows, columns)."""
        shares = self._measures(peak, inside) / np.maximum(self._usual, _LEAST_USUAL)
        return float(np.clip(min(shares[0], _LOOK_GAIN * shares[1]), 0, 1))

    def learn(self, peak: float, inside: Array) -> None:
        # A doubtful frame counts for little, or a slow occluder would become the target's look.
        trust = self.score(peak, inside) ** _DOUBT
        self._frames += 1
        rate = max(1 / self._frames, _USUAL_RATE)
        self._usual += rate * (self._measures(peak, inside) - self._usual)
        self._look = _unit(self._look + trust * _LOOK_RATE * (_unit(inside) - self._look))

    def _measures(self, peak: float, inside: Array) -> Array:
        return np.array([peak, np.vdot(self._look, _unit(inside))])


def _unit(features: Array) -> Array:
    centred = features - features.mean(axis=(1, 2), keepdims=True)
    return centred / (np.linalg.norm(centred) + 1e-6)
