"""The length of a monocular map's unit, from how far the wheels say that the camera went."""

import statistics
from collections import deque

import numpy as np

from tracking_nodes.core.arrays import Array

_STRIDE = 0.1
"""Metres between comparisons."""
_FIRST_STRIDE = 0.03
"""Metres to the first comparison. Short, because no pose is published until there is a scale."""
_MEMORY = 40
"""Strides in the median, or 4 m. More resist wheel slip, but lag behind the scale's drift."""
_SAME_WAY = 0.5
"""The cosine of the widest angle between the wheels' stride and the camera's."""
_MAX_TRAVEL_WITHOUT_WHEELS = 0.3
"""Map units, 15% of the first scene's depth. Wheels that have not followed by then are refuted."""


class WheelScale:
    """A median, so that wheels may slip now and then."""

    def __init__(self) -> None:
        self.unit: float | None = None
        self.refuted = False
        """Whether the camera has gone some way, and the wheels have yet to go along."""
        self._gone = np.eye(4)
        self._ratios: deque[float] = deque(maxlen=_MEMORY)
        self._from: Array | None = None
        self._since = np.eye(4)

    def add(self, step: Array | None, wheels_from_view: Array | None) -> None:
        """`step` is the camera's own since the last call; None says that it is not known."""
        if step is None or self._from is None:
            self._from, self._since = wheels_from_view, np.eye(4)
            return
        self._since, self._gone = self._since @ step, self._gone @ step
        self.refuted |= bool(np.linalg.norm(self._gone[:3, 3]) > _MAX_TRAVEL_WITHOUT_WHEELS)
        self.refuted &= self.unit is None
        if wheels_from_view is None:
            return
        metres = float(np.linalg.norm(wheels_from_view[:3, 3] - self._from[:3, 3]))
        units = float(np.linalg.norm(self._since[:3, 3]))
        if metres >= (_STRIDE if self._ratios else _FIRST_STRIDE) and units > 0:
            stride = self._from[:3, :3].T @ (wheels_from_view[:3, 3] - self._from[:3, 3])
            if stride @ self._since[:3, 3] > _SAME_WAY * metres * units:
                self._ratios.append(metres / units)
                self.unit = statistics.median(self._ratios)
            self._from, self._since = wheels_from_view, np.eye(4)
