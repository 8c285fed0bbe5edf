"""The errors of a planar scanner, for the scanners of the room and of the floors."""

import numpy as np

from tracking_nodes.core.arrays import Array


def noisy_ranges(
    true: Array, random: np.random.Generator, sigma: float, reach: float, dropout: float
) -> Array:
    """Beyond `reach`, and for the share `dropout` of the rays, there is no return."""
    ranges = true + random.normal(0, sigma, len(true))
    ranges[(ranges > reach) | (random.random(len(true)) < dropout)] = np.inf
    return ranges.astype(np.float32)
