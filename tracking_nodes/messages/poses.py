"""nav_msgs' Odometry and Path, and geometry_msgs' stamped poses and points."""

import math
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Odometry, Path, Point, PoseEstimate, PoseStamped
from tracking_nodes.messages.fields import (
    Fields,
    Message,
    frame_name,
    header_fields,
    read_header,
    time_fields,
    vector_fields,
)

ODOMETRY_TYPE = "nav_msgs/msg/Odometry"
ESTIMATE_TYPE = "geometry_msgs/msg/PoseWithCovarianceStamped"
PATH_TYPE = "nav_msgs/msg/Path"
POSE_TYPE = "geometry_msgs/msg/PoseStamped"
POINT_TYPE = "geometry_msgs/msg/PointStamped"


def read_odometry(message: Any) -> Odometry:
    linear, angular = message.twist.twist.linear, message.twist.twist.angular
    return Odometry(
        *read_header(message),
        frame_name(message.child_frame_id),
        read_pose(message.pose.pose),
        _covariance(message.pose),
        np.array([linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]),
        _covariance(message.twist),
    )


def odometry_message(odometry: Odometry) -> Message:
    linear, angular = map(vector_fields, np.reshape(odometry.twist, (2, 3)))
    fields = {
        "header": header_fields(odometry),
        "child_frame_id": odometry.child,
        "pose": {"pose": pose_fields(odometry.pose), "covariance": odometry.pose_covariance},
        "twist": {
            "twist": {"linear": linear, "angular": angular},
            "covariance": odometry.twist_covariance,
        },
    }
    return Message(ODOMETRY_TYPE, fields)


def read_estimate(message: Any) -> PoseEstimate:
    return PoseEstimate(
        *read_header(message), read_pose(message.pose.pose), _covariance(message.pose)
    )


def estimate_message(estimate: PoseEstimate) -> Message:
    pose = {"pose": pose_fields(estimate.pose), "covariance": estimate.covariance}
    return Message(ESTIMATE_TYPE, {"header": header_fields(estimate), "pose": pose})


def read_stamped_pose(message: Any) -> PoseStamped:
    return PoseStamped(*read_header(message), read_pose(message.pose))


def pose_message(pose: PoseStamped) -> Message:
    return Message(POSE_TYPE, {"header": header_fields(pose), "pose": pose_fields(pose.pose)})


def read_path(message: Any) -> Path:
    stamps = np.array([read_header(one)[0] for one in message.poses], np.int64)
    poses = np.array([read_pose(one.pose).matrix for one in message.poses]).reshape(-1, 4, 4)
    return Path(*read_header(message), stamps, poses)


def path_message(path: Path) -> Message:
    poses = [
        {
            "header": {"stamp": time_fields(int(stamp)), "frame_id": path.frame},
            "pose": pose_fields(Pose.from_matrix(matrix)),
        }
        for stamp, matrix in zip(path.stamps, path.poses, strict=True)
    ]
    return Message(PATH_TYPE, {"header": header_fields(path), "poses": poses})


def read_point(message: Any) -> Point:
    xyz = message.point.x, message.point.y, message.point.z
    if not all(map(math.isfinite, xyz)):
        raise DataError("the point holds NaN or infinity; check its publisher")
    return Point(*read_header(message), xyz)


def point_message(point: Point) -> Message:
    return Message(POINT_TYPE, {"header": header_fields(point), "point": vector_fields(point.xyz)})


def read_pose(message: Any) -> Pose:
    p, q = message.position, message.orientation
    xyz, xyzw = (p.x, p.y, p.z), (q.x, q.y, q.z, q.w)
    if not all(map(math.isfinite, (*xyz, *xyzw))):
        raise DataError("the pose holds NaN or infinity; check its publisher")
    if abs((length := math.hypot(*xyzw)) - 1) > 0.01:
        raise DataError(
            f"the pose has a quaternion of length {length:.3g}, not 1; make its publisher "
            "normalise it"
        )
    return Pose.from_quaternion(xyz, xyzw)


def _covariance(message: Any) -> Array:
    return np.array(message.covariance, float).reshape(6, 6)


def pose_fields(pose: Pose) -> Fields:
    return {
        "position": vector_fields(pose.translation),
        "orientation": dict(zip("xyzw", pose.rotation, strict=True)),
    }
