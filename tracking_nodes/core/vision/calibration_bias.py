"""What a calibration leaves out. Bundle adjustment learns it, so that it does not bend the path.

Each bias adds to a reading in proportion to its size: the time that a rolling shutter takes from
top to bottom, left-over radial distortion of two orders, and a bias of inverse depth that is
constant, grows to the right, or grows outward. One that grows downward would look like scale.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pinhole import Pinhole

COUNT = 6
"""The biases, in the order given above."""
BOWL = 5
"""The index of the bias of inverse depth that grows outward."""
USUAL = np.array([0.02, 0.01, 0.01, 1.0, 1.0, 2.0])
"""The prior's sigmas: seconds, two plain numbers, and three in units of the depth's noise."""
_PRIOR_GROWTH = np.array([1, 1, 1, 200, 5, 5]) / 1000
"""Prior weight per observation. A constant bias of inverse depth is hardest to tell from scale."""


def effects(
    pinhole: Pinhole,
    inverse_depth_noise: float,
    pixels: Array,
    inverse_depth: Array,
    velocity: Array,
) -> Array:
    """(n, 3, COUNT): what a unit of each bias adds to a column, a row and an inverse depth.

    `velocity` is the camera's own, linear then angular, for all pixels or for each.
    """
    x, y = (pixels[:, 0] - pinhole.cx) / pinhole.fx, (pixels[:, 1] - pinhole.cy) / pinhole.fy
    vx, vy, vz, wx, wy, wz = velocity.T
    zoom, square = vz * inverse_depth + wx * y - wy * x, x * x + y * y
    delay = (pixels[:, 1] - pinhole.cy) / pinhole.height
    added = np.zeros((len(pixels), 3, COUNT))
    added[:, 0, 0] = pinhole.fx * delay * (x * zoom - vx * inverse_depth - wy + wz * y)
    added[:, 1, 0] = pinhole.fy * delay * (y * zoom - vy * inverse_depth + wx - wz * x)
    added[:, 0, 1], added[:, 1, 1] = pinhole.fx * x * square, pinhole.fy * y * square
    added[:, :2, 2] = added[:, :2, 1] * square[:, None]
    added[:, 2, 3:] = inverse_depth_noise * np.column_stack([np.ones(len(x)), x, square])
    return added


def scepticism(observations: int) -> Array:
    """The information (inverse variance) of the zero-mean prior on the biases.

    It grows with the evidence, because patches have small errors of their own that do not average
    out, and a bias that barely shows would follow those.
    """
    return (1 + observations * _PRIOR_GROWTH) / USUAL**2
