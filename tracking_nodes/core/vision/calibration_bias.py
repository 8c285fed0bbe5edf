"""What a calibration leaves out. Bundle adjustment learns it, so that it does not bend the path.

Each bias adds to a reading in proportion to its size: the time that a rolling shutter takes from
top to bottom, left-over radial distortion of two orders, and a bias of inverse depth that is
constant, grows to the right, or grows outward. One that grows downward would look like scale.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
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
    pixels, inverse_depth = (np.array(one, float, order="C") for one in (pixels, inverse_depth))
    noise, velocities = float(inverse_depth_noise), np.array(velocity, float, order="C", ndmin=2)
    return _effects(pinhole.intrinsics, pinhole.height, noise, pixels, inverse_depth, velocities)


def prior_information(observations: int) -> Array:
    """The information (inverse variance) of the zero-mean prior on the biases.

    It grows with the evidence, because patches have small errors of their own that do not average
    out, and a bias that barely shows would follow those.
    """
    return (1 + observations * _PRIOR_GROWTH) / USUAL**2


@kernel
def _effects(
    camera: tuple[float, float, float, float],
    height: int,
    noise: float,
    pixels: Array,
    inverse_depth: Array,
    velocities: Array,
) -> Array:
    added, (fx, fy, cx, cy) = np.zeros((len(pixels), 3, COUNT), np.float32), camera
    for one in range(len(pixels)):
        at, near = min(one, len(velocities) - 1), inverse_depth[one]
        vx, vy, vz = velocities[at, 0], velocities[at, 1], velocities[at, 2]
        wx, wy, wz = velocities[at, 3], velocities[at, 4], velocities[at, 5]
        x, y, delay = (
            (pixels[one, 0] - cx) / fx,
            (pixels[one, 1] - cy) / fy,
            (pixels[one, 1] - cy) / height,
        )
        zoom, square = vz * near + wx * y - wy * x, x * x + y * y
        added[one, 0, 0] = fx * delay * (x * zoom - vx * near - wy + wz * y)
        added[one, 1, 0] = fy * delay * (y * zoom - vy * near + wx - wz * x)
        added[one, 0, 1], added[one, 1, 1] = fx * x * square, fy * y * square
        added[one, 0, 2], added[one, 1, 2] = fx * x * square**2, fy * y * square**2
        added[one, 2, 3], added[one, 2, 4], added[one, 2, 5] = noise, noise * x, noise * square
    return added
