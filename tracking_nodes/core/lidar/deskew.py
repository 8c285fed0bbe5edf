"""Deskewing: takes the sensor's own motion during a sweep out of its points."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel


def deskew_planar(points: Array, times: Array, velocity: tuple[float, float, float]) -> Array:
    """Points (n, 2) as seen at time 0, for a constant velocity of x, y and yaw. It needs no TF."""
    x, y, yaw = velocity
    turns = np.exp(0.5j * yaw * times)
    moved = (points @ (1, 1j) * turns + complex(x, y) * times) * turns
    return np.column_stack([moved.real, moved.imag])


@kernel
def deskew_by_poses(points: Array, times: Array, first: float, last: float, poses: Array) -> Array:
    """Moves each point (n, 3) by the pose at its time. `poses` span `first` to `last` evenly."""
    moved = np.empty_like(points)
    rate = (len(poses) - 1) / max(last - first, 1e-9)
    before, after, share = 0, 0, 0.0
    for i in range(len(points)):
        if len(times):
            place = (times[i] - first) * rate
            before = max(min(int(place), len(poses) - 2), 0)
            after, share = before + 1, place - before
        for axis in range(3):
            early, late = poses[before, axis, 3], poses[after, axis, 3]
            for k in range(3):
                early += poses[before, axis, k] * points[i, k]
                late += poses[after, axis, k] * points[i, k]
            moved[i, axis] = early + (late - early) * share
    return moved
