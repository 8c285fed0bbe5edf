"""A drive from point to point, with a turn at each."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tracking_nodes.core.arrays import Array

_TICK, _EASING, _REST = 0.01, 0.2, 1.0


class Route:
    def __init__(
        self, points: Sequence[tuple[float, float]], speed: float = 0.8, turn_rate: float = 1.0
    ) -> None:
        """It starts and ends at rest, and heads along +x at first."""
        times, poses = [0.0, _REST], [(*points[0], 0.0)] * 2
        for x, y in points[1:]:
            from_x, from_y, yaw = poses[-1]
            turn = math.remainder(math.atan2(y - from_y, x - from_x) - yaw, math.tau)
            times.append(times[-1] + abs(turn) / turn_rate)
            times.append(times[-1] + math.hypot(x - from_x, y - from_y) / speed)
            poses += [(from_x, from_y, yaw + turn), (x, y, yaw + turn)]
        self.seconds = times[-1] + _REST
        self._times = np.arange(0, self.seconds + _TICK, _TICK)
        abrupt = [np.interp(self._times, times, part) for part in zip(*poses, strict=True)]
        self._parts = gaussian_filter1d(abrupt, _EASING / _TICK, mode="nearest")

    def at(self, times: Array) -> Array:
        return np.column_stack([np.interp(times, self._times, part) for part in self._parts])
