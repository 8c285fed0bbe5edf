"""Reads ROS 1 messages as their ROS 2 counterparts."""

import dataclasses
from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from tracking_nodes.core.errors import DataError
from tracking_nodes.messages.fields import Message

_RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}


def ros2_name(type_name: str) -> str:
    package, *_, name = type_name.split("/")
    modern = f"{package}/msg/{name}"
    if package == "vision_msgs":
        # Same names, other fields: keeping the ROS 1 name marks the type as unknown.
        return f"{package}/{name}"
    return _RENAMED.get(modern, modern)


def upgrade(data: bytes, type_name: str, definition: str) -> Message:
    """Decodes by the bag's own definition, since drivers have been known to add fields."""
    try:
        message = _store(type_name, definition).deserialize_ros1(data, type_name)
    except (SerdeError, TypesysError, KeyError) as error:
        raise DataError(f"the message is not a well-formed ROS 1 {type_name}") from error
    return Message(type_name, _fields(message))


@cache
def _store(type_name: str, definition: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, type_name))
    return store


def _fields(value: Any) -> Any:
    if isinstance(value, list):
        return [_fields(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    return {f.name.lower(): _fields(getattr(value, f.name)) for f in dataclasses.fields(value)}
