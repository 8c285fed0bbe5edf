"""The compiled loops that refine a camera's pose on its landmarks, and that move poses."""

import math

import numpy as np

from tracking_nodes.core import lanes
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lanes import DOUBLES, Lanes

_PIXEL_NOISE = 0.5
"""What a landmark's place in the picture is taken to be good to."""
_MAX_STEPS = 6
"""For each width of the loss."""

Camera = tuple[float, float, float, float]
"""fx, fy, cx and cy."""


@kernel
def move_poses(poses: Array, chosen: Array, motions: Array) -> None:
    """Multiplies each of the chosen poses from the left by `matrices.from_vector` of its motion."""
    for index, pose in enumerate(chosen):
        x, y, z = motions[index, 3], motions[index, 4], motions[index, 5]
        angle = math.sqrt(x * x + y * y + z * z) + 1e-30
        first, second = math.sin(angle) / angle, 2 * (math.sin(angle / 2) / angle) ** 2
        for column in range(4):
            a, b, c = poses[pose, 0, column], poses[pose, 1, column], poses[pose, 2, column]
            p, q, r = y * c - z * b, z * a - x * c, x * b - y * a
            poses[pose, 0, column] += first * p + second * (y * r - z * q)
            poses[pose, 1, column] += first * q + second * (z * p - x * r)
            poses[pose, 2, column] += first * r + second * (x * q - y * p)
        for axis in range(3):
            poses[pose, axis, 3] += motions[index, axis]


@kernel
def refine(camera: Camera, poses: Array, table: Array, widths: Array, errors: Array) -> Array:
    """Moves the one pose in `poses`, fills `errors`, and gives the information.

    `table` has a column for each observation, and a multiple of `DOUBLES` of them. Its rows are
    the point, the spread, the pixel and the weight.
    """
    jacobians, system = np.empty((2, 7, table.shape[1])), np.empty((6, 7))
    step, only = np.empty((1, 6)), np.zeros(1, np.int64)
    for width in widths:
        for _ in range(_MAX_STEPS):
            _linearise(camera, poses, table, width, errors, jacobians)
            _normal_equations(jacobians, system)
            gain = _solve(system, step)
            move_poses(poses, only, step)
            if gain < 0.1 * width**2:
                break
    _linearise(camera, poses, table, widths[-1], errors, jacobians)
    _normal_equations(jacobians, system)
    return system


@kernel
def _turned(poses: Array, table: Array, at: int) -> tuple[Lanes, Lanes, Lanes]:
    count, m = table.shape[1], poses
    x, y = lanes.doubles(table, at), lanes.doubles(table, at + count)
    z = lanes.doubles(table, at + 2 * count)
    return (
        m[0, 0, 0] * x + m[0, 0, 1] * y + m[0, 0, 2] * z,
        m[0, 1, 0] * x + m[0, 1, 1] * y + m[0, 1, 2] * z,
        m[0, 2, 0] * x + m[0, 2, 1] * y + m[0, 2, 2] * z,
    )


@kernel
def _linearise(
    camera: Camera, poses: Array, table: Array, width: float, errors: Array, jacobians: Array
) -> None:
    """For each observation's column and row: six derivatives and the residual, weighted."""
    (fx, fy, cx, cy), count = camera, table.shape[1]
    for at in range(0, count, DOUBLES):
        x, y, z = _turned(poses, table, at)
        depth = z + poses[0, 2, 3]
        near = lanes.where_above(depth, 1e-9, 1 / depth, 0)
        x = lanes.where_above(near, 0, (x + poses[0, 0, 3]) * near, 0)
        y = lanes.where_above(near, 0, (y + poses[0, 1, 3]) * near, 0)
        du = lanes.doubles(table, 6 * count + at) - fx * x - cx
        dv = lanes.doubles(table, 7 * count + at) - fy * y - cy

        # What lies along the spread's image is shrunk to what the pixel's noise would leave.
        sx, sy, sz = _turned(poses, table, 3 * count + at)
        su, sv = fx * near * (sx - x * sz), fy * near * (sy - y * sz)
        square = su * su + sv * sv + 1e-18
        shrink = (1 - _PIXEL_NOISE / lanes.sqrt(_PIXEL_NOISE**2 + square)) / square
        uu, uv, vv = 1 - shrink * su * su, 0 - shrink * su * sv, 1 - shrink * sv * sv
        across, down = uu * du + uv * dv, uv * du + vv * dv
        square = across * across + down * down
        lanes.store(errors, at, lanes.where_above(near, 0, lanes.sqrt(square), np.inf))
        weight = lanes.doubles(table, 8 * count + at) / (1 + square * (1 / width**2))
        weight = lanes.where_above(near, 0, lanes.sqrt(weight), 0)

        zero = 0 * near
        by_u = near, zero, zero - x * near, zero - x * y, 1 + x * x, zero - y, du * (1 / fx)
        by_v = zero, near, zero - y * near, -1 - y * y, x * y, x, dv * (1 / fy)
        for column in range(7):
            u, v = fx * weight * by_u[column], fy * weight * by_v[column]
            lanes.store(jacobians, column * count + at, uu * u + uv * v)
            lanes.store(jacobians, (7 + column) * count + at, uv * u + vv * v)


@kernel
def _normal_equations(jacobians: Array, system: Array) -> None:
    """The right-hand side is the last column."""
    count = jacobians.shape[2]
    for row in range(6):
        for column in range(row, 7):
            across = down = lanes.doubles_of((0.0,))
            for at in range(0, count, DOUBLES):
                one, other = row * count + at, column * count + at
                across += lanes.doubles(jacobians, one) * lanes.doubles(jacobians, other)
                one, other = one + 7 * count, other + 7 * count
                down += lanes.doubles(jacobians, one) * lanes.doubles(jacobians, other)
            system[row, column] = lanes.total(across + down) + 1e-6 * (row == column)
        for column in range(row):
            system[row, column] = system[column, row]


@kernel
def _solve(system: Array, step: Array) -> float:
    """By Gauss's elimination, which spoils `system`. Gives the fall of the cost."""
    gain = 0.0
    for pivot in range(6):
        gain += system[pivot, 6] ** 2 / system[pivot, pivot]
        for row in range(pivot + 1, 6):
            factor = system[row, pivot] / system[pivot, pivot]
            for column in range(pivot, 7):
                system[row, column] -= factor * system[pivot, column]
    for row in range(5, -1, -1):
        for column in range(row + 1, 6):
            system[row, 6] -= system[row, column] * step[0, column]
        step[0, row] = system[row, 6] / system[row, row]
    return gain
