"""What may be wrong with an IMU. Each fault changes a reading, or drops it."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.accelerometer import GRAVITY
from tracking_nodes.core.stream.readings import Imu

Fault = Callable[[Imu], Imu | None]

_BURST = SECOND // 20


def sound(imu: Imu) -> Imu:
    return imu


def absent(imu: Imu) -> None:
    return None


def scaled(rate: float, force: float) -> Fault:
    return lambda imu: replace(imu, rate=rate * imu.rate, acceleration=force * imu.acceleration)


def turned(roll: float, pitch: float, yaw: float) -> Fault:
    """From its mount in TF, in degrees."""
    turn = Pose.from_rpy((0, 0, 0), np.radians((roll, pitch, yaw)).tolist()).rotation_matrix
    return lambda imu: replace(imu, rate=imu.rate @ turn, acceleration=imu.acceleration @ turn)


def delayed(seconds: float) -> Fault:
    return lambda imu: replace(imu, stamp=imu.stamp + nanoseconds(seconds))


def in_bursts(imu: Imu) -> Imu:
    """Stamped on arrival, 20 times a second."""
    return replace(imu, stamp=imu.stamp + -imu.stamp % _BURST * 99 // 100)


def with_gaps(imu: Imu) -> Imu | None:
    """0.3 s of each 1.5 s is lost."""
    return imu if imu.stamp % (3 * SECOND // 2) < 6 * SECOND // 5 else None


def poor(imu: Imu) -> Imu:
    """Shaken, biased, and with a gyro that reads 2% too much."""
    noise = np.random.default_rng(imu.stamp).normal(size=(2, 3))
    force = imu.acceleration + 0.5 * noise[1] + (0.2, -0.15, 0.25)
    return replace(imu, rate=1.02 * imu.rate + 0.03 * noise[0], acceleration=force)


FAULTS: dict[str, Fault] = {
    "in g": scaled(1, 1 / GRAVITY),
    "in degrees": scaled(math.degrees(1), 1),
    "all zeros": scaled(0, 0),
    "in bursts": in_bursts,
    "with gaps": with_gaps,
    "30 ms late": delayed(0.03),
    "80 ms early": delayed(-0.08),
    "poor": poor,
    "turned 3°": turned(0, 3, 0),
    "turned 20°": turned(0, 20, 0),
    "turned 90°": turned(0, 0, 90),
    "upside down": turned(180, 0, 0),
}
