"""Whether a camera stands still. While it moves, everything in its picture seems to."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_grey

_SIZE, _GRID = (160, 120), 4
_DRIFT = 1.5
"""Pixels a second, at that size."""
_FEWEST_CELLS = 6
"""A person moves fewer."""
_SETTLING = 0.5


class Steadiness:
    def __init__(self) -> None:
        self._previous: Array | None = None
        self._still_for = math.inf

    @property
    def steady(self) -> bool:
        return self._still_for > _SETTLING

    def update(self, pixels: Array, seconds: float) -> None:
        small = cv2.resize(to_grey(pixels), _SIZE, interpolation=cv2.INTER_AREA)
        before, self._previous = self._previous, small
        moved = before is not None and _has_moved(before, small, max(_DRIFT * seconds, 0.08))
        self._still_for = 0.0 if moved else self._still_for + seconds


def _has_moved(before: Array, after: Array, least: float) -> bool:
    """Whether most parts of the picture that have corners have no still one."""
    corners = cv2.goodFeaturesToTrack(before, 60, 0.02, 10)
    if corners is None:
        return False
    found, followed, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None, winSize=(9, 9))
    places = corners.reshape(-1, 2)
    still = (np.linalg.norm(found.reshape(-1, 2) - places, axis=1) < least) & (followed.ravel() > 0)
    cells = (places * _GRID // _SIZE) @ (1, _GRID)
    resting = len(set(cells[still]))
    return len(set(cells)) - resting >= max(_FEWEST_CELLS, 2 * resting)
