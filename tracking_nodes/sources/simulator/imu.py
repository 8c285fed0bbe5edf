"""A consumer IMU: white noise, a gyro bias, and a calibrated accelerometer. It has no delay."""

import math
from collections.abc import Callable

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import vector_of
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import GRAVITY
from tracking_nodes.core.stream.readings import Imu

FRAME, TOPIC = "imu_link", "/imu/data_raw"
BIAS = np.radians([0.6, -0.9, 0.5])
"""rad/s"""

_GYRO_NOISE, _ACCELEROMETER_NOISE = math.radians(0.01), 300e-6 * GRAVITY
"""Per √Hz."""
_TURN_SPAN, _PUSH_SPAN = SECOND // 1000, SECOND // 20
"""Half the time over which each is differenced: a route is made of short straight pieces."""


def sample(
    pose_at: Callable[[int], Pose], stamp: int, rate: int, random: np.random.Generator
) -> Imu:
    """`pose_at` gives the IMU's pose at any stamp, in a frame whose z is up."""
    step = pose_at(stamp - _TURN_SPAN).inverse() @ pose_at(stamp + _TURN_SPAN)
    before, now, after = (pose_at(stamp + side * _PUSH_SPAN) for side in (-1, 0, 1))
    bend = np.add(before.translation, after.translation) - np.multiply(2, now.translation)
    force = (bend * (SECOND / _PUSH_SPAN) ** 2 + (0, 0, GRAVITY)) @ now.rotation_matrix
    gyro, accelerometer = _GYRO_NOISE * math.sqrt(rate), _ACCELEROMETER_NOISE * math.sqrt(rate)
    return Imu(
        stamp,
        FRAME,
        random.normal(vector_of(step) * SECOND / (2 * _TURN_SPAN) + BIAS, gyro),
        random.normal(force, accelerometer),
        rate_covariance=gyro**2 * np.eye(3),
        acceleration_covariance=accelerometer**2 * np.eye(3),
    )
