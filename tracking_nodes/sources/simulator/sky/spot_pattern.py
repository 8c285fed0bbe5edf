"""A Hartmann sensor in daylight, whose wavefront is known."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.sky.exposure import add_spots, read_out

SIZE, PITCH, WIDTH = 512, 24.0, 2.0
PUPIL = 254.3, 257.1, 204.0
"""x, y and radius."""
TERMS = {2: 1.5, 3: -1.0, 4: 0.8, 5: -0.5, 6: 0.6, 7: 0.3, 8: -0.25, 9: 0.2, 10: -0.3, 11: 0.15}
"""By Noll's index, in pixels."""

# Written out, so that they check the general formula that measures them.
_MODES: dict[int, Callable[[Array, Array, Array], Array]] = {
    2: lambda x, y, rr: 2 * x,
    3: lambda x, y, rr: 2 * y,
    4: lambda x, y, rr: math.sqrt(3) * (2 * rr - 1),
    5: lambda x, y, rr: math.sqrt(6) * 2 * x * y,
    6: lambda x, y, rr: math.sqrt(6) * np.subtract(x * x, y * y),
    7: lambda x, y, rr: math.sqrt(8) * (3 * rr - 2) * y,
    8: lambda x, y, rr: math.sqrt(8) * (3 * rr - 2) * x,
    9: lambda x, y, rr: math.sqrt(8) * (3 * x * x - y * y) * y,
    10: lambda x, y, rr: math.sqrt(8) * (x * x - 3 * y * y) * x,
    11: lambda x, y, rr: math.sqrt(5) * (6 * rr * rr - 6 * rr + 1),
}


@dataclass(frozen=True)
class SpotPattern:
    strength: float = 1.0
    """Multiplies `TERMS`."""
    daylight: float = 20_000.0
    """The sky in the middle, in electrons. It slopes by 40% to each side, and has a glow."""
    peak: float = 3000.0

    def image(self, seed: int) -> Array:
        y, x = np.mgrid[:SIZE, :SIZE] / SIZE - 0.5
        glow = 0.3 * np.exp(-((x - 0.3) ** 2 + (y + 0.2) ** 2) / 0.1)
        light = self.daylight * (1 + 0.6 * x + 0.2 * y + glow)
        add_spots(light, self.places, np.full(len(self.places), self.peak), WIDTH)
        return read_out(light, np.random.default_rng([7, seed]))

    def reference(self) -> Array:
        return SpotPattern(0, 100, 20_000).image(2**31)

    @cached_property
    def lenslets(self) -> Array:
        """The centres of those that are within the pupil."""
        grid = np.mgrid[-10:11, -10:11].reshape(2, -1).T * PITCH
        return grid[np.hypot(*grid.T) < PUPIL[2]] + PUPIL[:2]

    @cached_property
    def places(self) -> Array:
        """Each spot moves by the mean slope over its lenslet."""
        within = (np.mgrid[:8, :8].reshape(2, -1).T - 3.5) * PITCH / 8
        points = (self.lenslets[:, None] + within - PUPIL[:2]) / PUPIL[2]
        slopes = [
            (_height(points + step) - _height(points - step)) / 2e-5 for step in 1e-5 * np.eye(2)
        ]
        return self.lenslets + self.strength * np.mean(slopes, axis=2).T


def _height(points: Array) -> Array:
    x, y = points[..., 0], points[..., 1]
    return np.sum([size * _MODES[index](x, y, x * x + y * y) for index, size in TERMS.items()], 0)
