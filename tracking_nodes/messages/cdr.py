"""Messages to and from their bytes without ROS, for bags."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from tracking_nodes.core.errors import DataError
from tracking_nodes.messages.definitions import DEFINITIONS
from tracking_nodes.messages.fields import Fields, Message


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for package, messages in DEFINITIONS.items():
        for name, fields in messages.items():
            store.register(get_types_from_msg("\n".join(fields), f"{package}/msg/{name}"))
    return store


def deserialize(data: bytes, type_name: str) -> Any:
    try:
        return typestore().deserialize_cdr(data, type_name)
    except SerdeError as error:
        raise DataError(f"the message is not a well-formed {type_name}") from error


def serialize(message: Message) -> bytes:
    return bytes(serialize_view(message))


def serialize_view(message: Message) -> memoryview:
    """Saves a copy, which counts for a large map."""
    return typestore().serialize_cdr(build(message), message.type)


def build(message: Message) -> Any:
    """The message as rosbags' class for its type."""
    store = typestore()
    fields: Fields = message.fields
    if message.type == "geometry_msgs/msg/Quaternion" and not fields:
        fields = {"w": 1.0}
    values = {
        name: _value(declared, fields.get(name))
        for name, declared in store.fielddefs[message.type][1]
    }
    return store.types[message.type](**values)


def _value(declared: Any, value: Any) -> Any:
    kind, detail = declared
    if kind == Nodetype.NAME:
        return build(Message(detail, value or {}))
    if kind == Nodetype.BASE:
        name = detail[0]
        cast = {"string": str, "bool": bool}.get(name, float if "float" in name else int)
        return cast() if value is None else cast(value)
    item, length = detail
    if value is None:
        value = [None] * length if kind == Nodetype.ARRAY else []
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_value(item, one) for one in value]
    if isinstance(value, list):
        value = [_value(item, one) for one in value]
    return np.ascontiguousarray(value, item[1][0]).reshape(-1)
