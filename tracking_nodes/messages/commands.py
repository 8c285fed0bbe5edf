"""geometry_msgs' Twist and TwistStamped, and std_msgs' String."""

import math
from typing import Any

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.readings import Text, Twist, TwistStamped
from tracking_nodes.messages.fields import Message, header_fields

TWIST_TYPE = "geometry_msgs/msg/Twist"
TWIST_STAMPED_TYPE = "geometry_msgs/msg/TwistStamped"
TEXT_TYPE = "std_msgs/msg/String"


def read_twist(message: Any) -> Twist:
    """Of either type, without its header."""
    twist = getattr(message, "twist", message)
    if not (math.isfinite(twist.linear.x) and math.isfinite(twist.angular.z)):
        raise DataError("the velocity holds NaN or infinity; check its publisher")
    return Twist(0, "", twist.linear.x, twist.angular.z)


def twist_message(twist: Twist) -> Message:
    fields = {"linear": {"x": twist.speed}, "angular": {"z": twist.turn_rate}}
    if isinstance(twist, TwistStamped):
        return Message(TWIST_STAMPED_TYPE, {"header": header_fields(twist), "twist": fields})
    return Message(TWIST_TYPE, fields)


def text_message(text: Text) -> Message:
    return Message(TEXT_TYPE, {"data": text.text})
