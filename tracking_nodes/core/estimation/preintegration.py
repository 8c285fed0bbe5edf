"""IMU preintegration: the motion between two moments, apart from gravity and the first velocity."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND

GYRO_BIAS, ACCELEROMETER_BIAS, MOUNT, TIME_OFFSET, GAIN = slice(3), slice(3, 6), slice(6, 9), 9, 10
"""The parts of an IMU's calibration: rad/s, m/s², the rotation that its mount in TF lacks, the
seconds by which it stamps a moment later than the camera, and the share that its forces lack."""
CALIBRATION = 11

_SMOOTHING = 0.02
"""Seconds to each side over which a reading is averaged, to tell what a shift in time does."""
_ROUGH, _BLOCKS = 400, (1, 4, 16)
"""Samples whose roughness shows the noise, and the numbers of them that are averaged for it."""
_SMOOTH = 0.09
"""Seconds. Blocks as long as this show a robot's motion, not noise."""


class ImuSamples(NamedTuple):
    """Along the axes of the frame whose motion is wanted. There is at least one."""

    stamps: Array
    rates: Array
    forces: Array
    period: float
    """The usual seconds from one to the next."""
    lever: Array
    """The IMU's position in that frame, in metres."""


class Preintegrated(NamedTuple):
    """For each interval, in the frame at its start."""

    seconds: Array
    rotations: Array
    velocities: Array
    positions: Array
    jacobians: Array
    """(n, 9, CALIBRATION): of the rotation, the velocity and the position."""
    unsampled: Array
    """In s²: the sum of the squared lengths of the gaps in the samples."""
    last_rates: Array
    """The rate at the end, along the axes there."""


def preintegrate(samples: ImuSamples, stamps: Array, calibration: Array) -> Preintegrated:
    """From each of the camera's `stamps` to the next."""
    origin, count = samples.stamps[0], len(stamps) - 1
    times = (stamps - origin) / SECOND + calibration[TIME_OFFSET]
    readings = _corrected(samples, calibration)
    # Each interval, and then a short one round each stamp.
    starts = np.concatenate([times[:-1], times - _SMOOTHING])
    ends = np.concatenate([times[1:], times + _SMOOTHING])
    sums, unsampled = np.zeros((len(starts), 3, 22)), np.zeros(len(starts))
    sampled = (samples.stamps - origin) / SECOND
    _integrate(sampled, readings, samples.period, starts, ends, sums, unsampled)

    around, sums, seconds = sums[count:], sums[:count], np.diff(times)
    rotations, velocities, positions = sums[:, :, :3], sums[:, :, 6], sums[:, :, 13]
    rates = around[:, :, 20] / (2 * _SMOOTHING)
    forces = around[:, :, 21] / (2 * _SMOOTHING)
    jacobians = np.zeros((count, 3, 3, CALIBRATION))
    turn, speed, shift = jacobians[:, 0], jacobians[:, 1], jacobians[:, 2]
    turn[..., GYRO_BIAS], speed[..., :6], shift[..., :6] = (
        -sums[:, :, 3:6],
        sums[:, :, 7:13],
        sums[:, :, 14:20],
    )
    by_speed, by_shift = matrices.cross_matrices(np.array([velocities, positions]))
    turn[..., MOUNT], speed[..., MOUNT], shift[..., MOUNT] = (
        np.eye(3) - rotations,
        -by_speed,
        -by_shift,
    )
    turn[..., TIME_OFFSET] = times_each(rotations, rates[1:]) - rates[:-1]
    speed[..., TIME_OFFSET] = (
        times_each(rotations, forces[1:]) - forces[:-1] + times_each(by_speed, rates[:-1])
    )
    shift[..., TIME_OFFSET] = (
        velocities - forces[:-1] * seconds[:, None] + times_each(by_shift, rates[:-1])
    )
    speed[..., GAIN], shift[..., GAIN] = velocities, positions
    stacked = jacobians.reshape(count, 9, CALIBRATION)
    return Preintegrated(
        seconds, rotations, velocities, positions, stacked, unsampled[:count], rates[1:]
    )


def white_noise(samples: ImuSamples) -> Array:
    """The gyro's and the accelerometer's noise density, from the roughness of the newest samples.

    Averaging over longer blocks hides vibration and shows more of the motion. Only white noise
    stays the same, so the least of the results is taken.
    """
    sums = np.hstack([samples.rates[-_ROUGH:], samples.forces[-_ROUGH:]]).cumsum(axis=0)
    found = [
        np.square(np.diff(sums[::block], 3, axis=0)).reshape(-1, 2, 3).mean(axis=(0, 2)) / block
        for block in _BLOCKS
        if len(sums) > 6 * block and block * samples.period < _SMOOTH
    ]
    return np.sqrt(np.min(found, axis=0) * samples.period / 6) if found else np.zeros(2)


def warm_up() -> None:
    still = ImuSamples(np.arange(2), np.zeros((2, 3)), np.zeros((2, 3)), 1.0, np.zeros(3))
    preintegrate(still, still.stamps, np.zeros(CALIBRATION))


def times_each(operators: Array, vectors: Array) -> Array:
    return (operators @ vectors[..., None])[..., 0]


def _corrected(samples: ImuSamples, calibration: Array) -> Array:
    """(n, 6): the rate, then the specific force."""
    back = cv2.Rodrigues(-calibration[MOUNT])[0]
    forces = samples.forces @ (back * (1 + calibration[GAIN]))
    return np.hstack([samples.rates @ back, forces]) - calibration[:6]


@kernel
def _integrate(
    times: Array,
    readings: Array,
    period: float,
    starts: Array,
    ends: Array,
    sums: Array,
    unsampled: Array,
) -> None:
    """The midpoint rule on readings that are linear between samples, and level beyond them.

    The columns of `sums` are the rotation (3) and its integral (3), the velocity and its Jacobian
    by both biases (7), the same for the position (7), and the plain integrals of both readings.
    """
    reading, pushes, last = np.empty(6), np.empty((3, 7)), len(times) - 1
    for interval in range(len(starts)):
        total, now, after = sums[interval], starts[interval], 0
        total[0, 0] = total[1, 1] = total[2, 2] = 1.0
        while now < ends[interval]:
            while after <= last and times[after] <= now:
                after += 1
            until = min(times[after], ends[interval]) if after <= last else ends[interval]
            step, middle = until - now, (now + until) / 2
            low, high = max(after - 1, 0), min(after, last)
            span = times[high] - times[low] if high > low else 4 * abs(middle - times[low])
            share = (middle - times[low]) / span if high > low else 0.0
            unsampled[interval] += step * max(span - 2 * period, 0.0)
            for axis in range(6):
                reading[axis] = (1 - share) * readings[low, axis] + share * readings[high, axis]
            _turn(total, reading, step / 2)
            _push(total, reading, step, pushes)
            _turn(total, reading, step / 2)
            now = until


@kernel
def _turn(total: Array, rate: Array, step: float) -> None:
    x, y, z = rate[0] * step, rate[1] * step, rate[2] * step
    angle = math.sqrt(x * x + y * y + z * z) + 1e-12
    sine, versine = math.sin(angle) / angle, 2 * (math.sin(angle / 2) / angle) ** 2
    for row in range(3):
        a, b, c = total[row, 0], total[row, 1], total[row, 2]
        u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
        total[row, 0] += sine * u + versine * (v * z - w * y)
        total[row, 1] += sine * v + versine * (w * x - u * z)
        total[row, 2] += sine * w + versine * (u * y - v * x)
        total[row, 3] += step * (a + total[row, 0]) / 2
        total[row, 4] += step * (b + total[row, 1]) / 2
        total[row, 5] += step * (c + total[row, 2]) / 2
        total[row, 20] += step * rate[row]


@kernel
def _push(total: Array, reading: Array, step: float, pushes: Array) -> None:
    """`pushes` takes the acceleration, and its Jacobian by both biases."""
    for row in range(3):
        pushes[row, 0] = 0.0
        for axis in range(3):
            pushes[row, 0] += total[row, axis] * reading[3 + axis]
    for row in range(3):
        one, other = (row + 1) % 3, (row + 2) % 3
        for axis in range(3):
            pushes[row, 1 + axis] = (
                pushes[one, 0] * total[other, 3 + axis] - pushes[other, 0] * total[one, 3 + axis]
            )
            pushes[row, 4 + axis] = -total[row, axis]
        for part in range(7):
            total[row, 13 + part] += step * (total[row, 6 + part] + step * pushes[row, part] / 2)
            total[row, 6 + part] += step * pushes[row, part]
        total[row, 21] += step * reading[3 + row]
