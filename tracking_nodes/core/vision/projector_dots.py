"""The dots of an infrared projector, as a RealSense casts them. They move with the camera."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stamps import SECOND

_CONTRAST = 8
"""Grey levels by which a dot is brighter than all that surrounds it."""
_CELL = 48
"""Pixels. A projector puts several dots in each such square."""
_DOTTED = 0.5
"""The share of the squares that shows a projector. Dots fade on what is far or dark."""
_BANDS, _BAND = 4, 24
"""So many bands of so many rows are looked at first. A projector shows in half its usual share."""
_LOOK_EVERY = SECOND // 2
"""Nanoseconds between checks for dots, so that a camera without any pays little for them."""


class ProjectorDots:
    def __init__(self) -> None:
        self.seen = False
        self._looked: int | None = None

    def look(self, grey: Array, stamp: int) -> None:
        due = self._looked is None or abs(stamp - self._looked) >= _LOOK_EVERY
        if due and not self.seen:
            self._looked, self.seen = stamp, _is_dotted(grey)

    def clean(self, grey: Array) -> Array:
        return without_dots(grey) if self.seen else grey


def _is_dotted(grey: Array) -> bool:
    tops = (2 * np.arange(_BANDS) + 1) * len(grey) // (2 * _BANDS) - _BAND // 2
    sample = np.concatenate([grey[top : top + _BAND] for top in tops.clip(0)])
    side = _side(grey)
    return dotted_share(sample, side) > _DOTTED / 2 and dotted_share(grey, side) > _DOTTED


def dotted_share(grey: Array, side: int | None = None) -> float:
    """Natural texture has about as many dark specks as bright ones. `side` is a dot's."""
    ring = np.ones((side or _side(grey),) * 2, np.uint8)
    ring[1:-1, 1:-1] = 0
    rows, columns = (
        np.linspace(0, size, max(size // _CELL, 1) + 1).astype(int) for size in grey.shape
    )
    bright, dark = (
        np.diff(
            np.diff(cv2.integral((specks > _CONTRAST).view(np.uint8))[rows][:, columns]), axis=0
        )
        for specks in (
            cv2.subtract(grey, cv2.dilate(grey, ring)),
            cv2.subtract(cv2.erode(grey, ring), grey),
        )
    )
    areas = np.outer(np.diff(rows), np.diff(columns))
    return float(np.mean(bright > 4 * dark + 8 / _CELL**2 * areas))


def without_dots(grey: Array) -> Array:
    """An opening, which takes out all that is bright and small: dots, halos and pairs of them."""
    return cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((_side(grey) + 4,) * 2, np.uint8))


def _side(grey: Array) -> int:
    """Pixels across a dot: 7 up to 848x480, and 9 at 720p."""
    return max(grey.shape[0] // 80, 7) | 1
