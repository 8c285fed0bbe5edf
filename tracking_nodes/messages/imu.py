"""sensor_msgs/Imu, by REP 145: a covariance of zeros is unknown, and -1 marks an absent field."""

import math
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.messages.fields import Message, header_fields, read_header, vector_fields

IMU_TYPE = "sensor_msgs/msg/Imu"

_ABSENT = -1.0


def read_imu(message: Any) -> Imu:
    q = message.orientation
    xyzw = q.x, q.y, q.z, q.w
    # Many drivers leave the quaternion at zero, and do not mark it as absent.
    oriented = message.orientation_covariance[0] != _ABSENT and abs(math.hypot(*xyzw) - 1) < 0.01
    return Imu(
        *read_header(message),
        _vector(message.angular_velocity, message.angular_velocity_covariance),
        _vector(message.linear_acceleration, message.linear_acceleration_covariance),
        xyzw if oriented else None,
        _known(message.orientation_covariance),
        _known(message.angular_velocity_covariance),
        _known(message.linear_acceleration_covariance),
    )


def imu_message(imu: Imu) -> Message:
    fields = {
        "header": header_fields(imu),
        "orientation": dict(zip("xyzw", imu.orientation or (0, 0, 0, 1), strict=True)),
        "orientation_covariance": _marked(imu.orientation_covariance, bool(imu.orientation)),
    }
    for name, vector, covariance in (
        ("angular_velocity", imu.rate, imu.rate_covariance),
        ("linear_acceleration", imu.acceleration, imu.acceleration_covariance),
    ):
        present = all(map(math.isfinite, vector))
        fields[name] = vector_fields(vector if present else (0, 0, 0))
        fields[f"{name}_covariance"] = _marked(covariance, present)
    return Message(IMU_TYPE, fields)


def _vector(vector: Any, covariance: Any) -> Array:
    if covariance[0] == _ABSENT:
        return np.full(3, np.nan)
    return np.array([vector.x, vector.y, vector.z], float)


def _known(covariance: Any) -> Array | None:
    return np.array(covariance, float).reshape(3, 3) if covariance[0] > 0 else None


def _marked(covariance: Array | None, present: bool) -> Array:
    if present and covariance is not None:
        return covariance
    unknown = np.zeros((3, 3))
    unknown[0, 0] = 0 if present else _ABSENT
    return unknown
