"""Adds rates and accelerations up to poses."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel


def integrate(
    pose: Array,
    velocity: Array,
    seconds: float,
    rates: Array,
    forces: Array,
    gravity: Array,
    lever: Array,
) -> tuple[Array, Array]:
    """`pose` and those after each of n even steps, and the velocity at the last.

    `rates` and `forces` are (n, 3) along the body's axes, measured at `lever`. With no rows of
    forces, the velocity is constant along those axes. `seconds` may be negative.
    """
    step = seconds / len(rates)
    rotations = _rotations(np.ascontiguousarray(pose[:3, :3]), np.ascontiguousarray(rates * step))
    halfway = (rotations[1:] + rotations[:-1]) / 2
    poses = np.tile(pose, (len(rotations), 1, 1))
    poses[:, :3, :3] = rotations
    if not len(forces):
        own = velocity @ rotations[0]
        poses[1:, :3, 3] += (halfway @ own).cumsum(0) * step
        return poses, rotations[-1] @ own
    levers = rotations @ lever
    swings = np.diff(levers, axis=0) / (step or 1.0)
    gains = ((halfway @ forces[..., None])[..., 0] + gravity) * step
    velocities = velocity + swings[0] + gains.cumsum(0)
    poses[1:, :3, 3] += (velocities - gains / 2 - swings).cumsum(0) * step
    return poses, velocities[-1] - swings[-1]


@kernel
def _rotations(first: Array, turns: Array) -> Array:
    """`first`, and then its products with each rotation vector in turn."""
    rotations = np.empty((len(turns) + 1, 3, 3))
    for row in range(3):
        x, y, z = first[row, 0], first[row, 1], first[row, 2]
        for i in range(len(turns) + 1):
            rotations[i, row, 0], rotations[i, row, 1], rotations[i, row, 2] = x, y, z
            if i < len(turns):
                a, b, c = turns[i, 0], turns[i, 1], turns[i, 2]
                angle = math.sqrt(a * a + b * b + c * c) + 1e-12
                sine, versine = math.sin(angle) / angle, 2 * (math.sin(angle / 2) / angle) ** 2
                u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
                x += sine * u + versine * (v * c - w * b)
                y += sine * v + versine * (w * a - u * c)
                z += sine * w + versine * (u * b - v * a)
    return rotations
