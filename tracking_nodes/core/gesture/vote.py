"""The vote over frames that decides whether a candidate is a hand."""

import math

_SCANNER, _CAMERA, _ASSOCIATION = 1.0, 0.25, 0.15
"""The weights of the two detectors' scores, and of how well a frame continues the last."""
_NEEDED = 1.0
"""The total that wins the vote."""
_STEEPNESS = 3.0
"""Of the logistic curve that turns the total into a score."""


class Vote:
    """Scores and costs are from 0 to 1. Undecided after `patience` frames, a candidate exits."""

    def __init__(self, patience: int) -> None:
        self._patience = patience
        self._total = 0.0
        self.won = False

    def cast(self, scanner: float = 0.0, camera: float = 0.0, cost: float | None = None) -> None:
        """`cost` is None for a frame that continues nothing, and 1 where association failed."""
        self._patience -= 1
        self._total += _SCANNER * scanner + _CAMERA * camera
        if cost is not None:
            self._total += _ASSOCIATION * (1 - 2 * cost)
        self._total = min(max(self._total, -_NEEDED), 3 * _NEEDED)
        self.won |= self._total >= _NEEDED

    @property
    def score(self) -> float:
        """From 0 to 1, and a half when the vote is won."""
        return 1 / (1 + math.exp(_STEEPNESS * (_NEEDED - self._total)))

    @property
    def exits(self) -> bool:
        return not self.won and self._patience <= 0
